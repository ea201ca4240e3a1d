#include "core/base/text.h"
#include "core/job/settings/file_pattern.h"
#include "tests/support/array_text.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

class FilePatternTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPatternSkipsLocksAndResults()
    {
        const Workspace space;
        for (const char* folder : {"day[1]/deep", "day1", ".trash", "folder.csv"})
            std::filesystem::create_directories(space.path(folder));
        for (const char* name :
             {"a.csv", "~$a.csv", "day[1]/b1.csv", "day[1]/deep/c.csv", "day1/b2.csv", ".trash/d.csv"})
            space.write(name, "x,y\n1,2\n2,4\n");
        std::filesystem::create_directory_symlink("..", space.path("day1/up"));
        QCOMPARE(slopesOf(space, "input: a.csv"), "y=2");
        const auto matches = [&](const std::string& pattern) {
            std::vector<std::string> names;
            for (const std::filesystem::path& file : filesNamed(space.path(pattern)))
                names.push_back(file.lexically_relative(space.path("")));
            return join(names, " ");
        };
        const std::string all = "a.csv day1/b2.csv day[1]/b1.csv day[1]/deep/c.csv";
        for (const char* pattern : {"**/*.csv", "**/**/*.csv", "**.csv", "**"})
            QCOMPARE(matches(pattern), all);
        QCOMPARE(matches("*y[1]/b[0-9].csv"), "day[1]/b1.csv");
        QCOMPARE(matches("*y[1]/b2.csv"), "day1/b2.csv");
        QCOMPARE(matches("~*"), "");
        QCOMPARE(matches("*/table.csv"), "out/table.csv");

        space.write("out/table.csv", "x,y\n1,2\n"); // which makes it the user's
        QCOMPARE(matches("**/*.csv"), all + " out/table.csv");
        std::filesystem::remove(space.path("out/.warpfit-files"));
        QCOMPARE(matches("**"), all);
    }
};

WARPFIT_TEST(FilePatternTest);

} // namespace
} // namespace warpfit::test

#include "file_pattern_test.moc"
