#include "core/base/text.h"
#include "tests/app/programs.h"
#include "tests/support/testing.h"

#include <QRegularExpression>

namespace warpfit::test {
namespace {

/// The fenced blocks of a page that are in this language.
QStringList blocksOf(const QString& page, const QString& language)
{
    QFile file(page);
    const QString text = file.open(QIODevice::ReadOnly) ? QString(file.readAll()) : QString();
    QStringList blocks;
    for (const QRegularExpressionMatch& match :
         QRegularExpression("^```" + language + "\n(.*?)^```",
                            QRegularExpression::MultilineOption | QRegularExpression::DotMatchesEverythingOption)
             .globalMatch(text))
        blocks.push_back(match.captured(1));
    return blocks;
}

QString docs()
{
    return QFINDTESTDATA("../../docs");
}

class ManualTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase()
    {
        if (docs().isEmpty())
            SKIP_VISIBLY("the source's docs are not here");
    }

    void theTutorialsCommandsRun()
    {
        const Workspace space;
        const QStringList blocks = blocksOf(docs() + "/tutorial.md", "sh");
        QVERIFY(blocks.size() >= 5);
        for (const QString& block : blocks) {
            const Ended ended = shell(space, "set -e\n" + block);
            QVERIFY2(ended.status == 0, qPrintable(block + ended.err.c_str()));
        }
    }

    void everyJobIsSoundButForItsFiles()
    {
        const Workspace space;
        int jobs = 0;
        for (const QFileInfo& page : QDir(docs()).entryInfoList({"*.md"})) {
            for (const QString& yaml : blocksOf(page.filePath(), "yaml").filter(QRegularExpression("^analysis:"))) {
                const std::string problem = errorOf([&] {
                    static_cast<void>(
                        checkJob({yaml.toStdString(), page.fileName().toStdString(), space.path("")}, space.workbench));
                });
                QVERIFY2(problem.empty() || problem.ends_with("there is no such file."), problem.c_str());
                ++jobs;
            }
        }
        QVERIFY(jobs >= 10);
    }
};

WARPFIT_TEST(ManualTest);

} // namespace
} // namespace warpfit::test

#include "manual_test.moc"
