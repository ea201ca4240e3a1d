// Each kind of file, cut or filled with zeros at 50 places. What must happen is in docs/files.md.

#include "core/base/text.h"
#include "tests/app/programs.h"
#include "tests/support/damaged_copies.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using Copy = DamagedCopies::Copy;

enum class Due : std::uint8_t { Refusal, CutShort, WholeTable, FirstFrames, NoCrash };

/// For a stack of `items` of `length` values of `valueBytes` at the end of the file.
bool areZerosTelling(const Copy& copy, std::size_t items, std::size_t length, std::size_t valueBytes)
{
    const std::size_t zeros = copy.bytes.size() - copy.keptBytes;
    const std::size_t values = zeros / valueBytes;
    return zeros >= 4096 && values >= length && values < (items - 1) * length && values % length >= 8 &&
           values % length < length - 1;
}

Due dueOfText(const std::string& kind, const Copy& copy)
{
    const std::size_t zeros = copy.bytes.size() - copy.keptBytes;
    if (zeros >= 4096 || (zeros >= 2 && copy.bytes[copy.keptBytes - 1] != '\n'))
        return Due::CutShort;
    // Only a calibration shows that its last lines are missing.
    const bool isWhole = copy.bytes.find("format_version: 1") != std::string::npos;
    return kind != "astigmatism.yaml" ? Due::NoCrash : isWhole ? Due::WholeTable : Due::Refusal;
}

Due dueOf(const std::string& kind, const Copy& copy, const std::string& whole)
{
    if (kind.ends_with(".yaml") || kind.ends_with(".csv"))
        return dueOfText(kind, copy);
    if (kind == "checkpoint.h5") {
        std::uint64_t headerBytes = 0; // from HDF5's superblock
        std::memcpy(&headerBytes, &whole.at(28), sizeof headerBytes);
        return copy.bytes.starts_with(whole.substr(0, headerBytes)) ? Due::WholeTable : Due::Refusal;
    }
    if (kind == "movie_deflated.tif") // of which the last four bytes are a checksum
        return copy.keptBytes > whole.size() / 4 && copy.keptBytes + 4 < whole.size() ? Due::FirstFrames : Due::NoCrash;
    if (kind.starts_with("movie") && (copy.isZeroFilled || kind != "movie.h5")) {
        constexpr std::size_t frameBytes = std::size_t{48} * 48 * 2;
        const bool isInside = copy.keptBytes > 2 * frameBytes && copy.keptBytes + frameBytes + 300 < whole.size();
        return isInside && kind != "movie.h5" ? Due::FirstFrames : Due::NoCrash;
    }
    if (!copy.isZeroFilled || kind == "result.h5" || kind == "released.h5" || kind == "network.h5")
        return Due::Refusal;
    const bool isTelling = (kind == "regions.npy" && areZerosTelling(copy, 300, 49, 4)) ||
                           (kind == "maps.npy" && areZerosTelling(copy, 60, 60, 8)) ||
                           ((kind.starts_with("curves") && kind != "curves.xlsx") && areZerosTelling(copy, 20, 300, 8));
    return isTelling ? Due::CutShort : Due::NoCrash;
}

bool says(const Ended& ended, const std::string& words)
{
    return ended.err.find(words) != std::string::npos;
}

class DamagedFilesTest : public QObject {
    Q_OBJECT

    static void tryCopies(const QString& command, int places)
    {
        QFETCH(QString, name);
        const std::string kind = name.toStdString();
        const Workspace space;
        const DamagedCopies file(space, kind);
        // The checkpoint's work was done with SSE2.
        const QString run = "WARPFIT_SIMD=sse2 " + command + " run job.yaml --threads 1 --output-dir ";
        const Ended sound = shell(space, run + "whole");
        QVERIFY2(sound.status == 0 || kind == "network.h5", sound.err.c_str()); // which failed its calibration
        const std::string table = sound.status == 0 ? space.read("whole/table.csv") : "";
        for (const Copy& copy : file.copies(places)) {
            std::filesystem::remove_all(space.path("out"));
            space.write(kind, copy.bytes);
            if (kind == "checkpoint.h5")
                space.write("out/checkpoint.h5", copy.bytes);
            QProcess inspecting;
            start(inspecting, space, concat("exec timeout 60 warpfit-cli inspect ", kind).c_str());
            const Ended ended = shell(space, "timeout 60 env " + run + "out");
            const Ended inspected = finish(inspecting);
            const std::string story = concat(copy.description(), ": exit ", ended.status, ", ", ended.err,
                                             "; inspect: exit ", inspected.status, ", ", inspected.err);
            const auto isRefused = [&](const Ended& one) { return one.status == 1 && says(one, kind); };
            QVERIFY2(inspected.status == 0 || isRefused(inspected), story.c_str());
            switch (dueOf(kind, copy, file.whole())) {
            case Due::Refusal:
                QVERIFY2(isRefused(ended) && ended.err != sound.err, story.c_str());
                QVERIFY2(isRefused(inspected) || (kind != "result.h5" && kind != "released.h5"), story.c_str());
                break;
            case Due::CutShort:
                QVERIFY2(isRefused(ended) && says(ended, "cut short"), story.c_str());
                break;
            case Due::WholeTable:
                QVERIFY2(ended.status == 0 && space.read("out/table.csv") == table, story.c_str());
                break;
            case Due::FirstFrames:
                QVERIFY2(ended.status == 0 && says(ended, "cut short") &&
                             table.starts_with(space.read("out/table.csv")),
                         story.c_str());
                break;
            case Due::NoCrash:
                QVERIFY2(ended.status == 0 || ended.status == 1, story.c_str());
            }
        }
    }

private Q_SLOTS:
    void onTheCommandLine_data()
    {
        QTest::addColumn<QString>("name");
        for (const std::string& kind : DamagedCopies::kinds())
            QTest::newRow(kind.c_str()) << kind.c_str();
    }

    void onTheCommandLine() { tryCopies("warpfit-cli", 50); }

    void filesThatAreNoInput_data()
    {
        QTest::addColumn<QString>("words");
        QTest::addColumn<int>("refusal");
        const QString again = "run job.yaml --output-dir out --overwrite";
        QTest::newRow("out/summary.json") << again << 3;
        QTest::newRow("out/.warpfit-files") << again << 0;
        QTest::newRow("warpfit/preferences.yaml") << again << 1;
        QTest::newRow("timings/bench.json") << "bench --job job.yaml --threads 1 --overlay timings/bench.json" << 1;
    }

    void filesThatAreNoInput()
    {
        QFETCH(QString, words);
        QFETCH(int, refusal);
        const std::string name = QTest::currentDataTag();
        const Workspace space;
        space.write("job.yaml", "{analysis: power, n_sims: 100, design: {n_total: 100}, truth: {effect: 0.4}}");
        space.write("warpfit/preferences.yaml",
                    "performance:\n  threads: 1\n  device:\n    gpu_memory_fraction: 0.5\n");
        QCOMPARE(
            cli(space,
                "run job.yaml --output-dir whole && warpfit-cli bench --job job.yaml --threads 1 --output-dir timings")
                .status,
            0);
        std::filesystem::copy(space.path("whole"), space.path("out"));
        for (const Copy& copy : DamagedCopies::of(space.read(name), 50)) {
            std::filesystem::remove_all(space.path("out"));
            std::filesystem::copy(space.path("whole"), space.path("out"));
            space.write(name, copy.bytes);
            const Ended ended = cli(space, words, "XDG_CONFIG_HOME=$PWD");
            QVERIFY2(ended.status == 0 || (ended.status == refusal && says(ended, name)),
                     concat(copy.description(), ": ", ended.err).c_str());
        }
    }

    void underMpi_data() { onTheCommandLine_data(); }

    /// It shares all its reading with warpfit-cli, and takes ten times as long to start.
    void underMpi()
    {
        NEED_MPI();
        tryCopies("LSAN_OPTIONS=detect_leaks=0 mpirun -n 2 warpfit-mpi", repeats() > 1 ? 50 : 1);
    }
};

WARPFIT_TEST(DamagedFilesTest);

} // namespace
} // namespace warpfit::test

#include "damaged_files_test.moc"
