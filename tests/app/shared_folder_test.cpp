// Random histories of a folder that a user shares with Warpfit.

#include "core/base/text.h"
#include "tests/app/programs.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/small_jobs.h"
#include "tests/support/testing.h"

#include <csignal>
#include <random>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

/// Jobs that write different files, each with a fresh run's result in the folder of its name.
class Jobs {
public:
    static constexpr std::array names{"weak", "strong", "bands", "points", "render"};

    Jobs()
    {
        const std::string power =
            "{analysis: power, n_sims: 4e6, type_one_error: false, design: {n_total: 100}, truth: {effect: ";
        const std::string decays = writeDecays(space, 3000, 40, 1);
        static_cast<void>(smallJob(space, "movie"));
        const std::array texts{power + "0.1}}", power + "0.4}}",
                               fitJob(decays + ", model: exponential, predict: {x: [1, 2]}"),
                               concat("{analysis: transform, ", decays, ", steps: [median: {window: 21}]}"),
                               std::string("{analysis: localize, input: images.npy, camera: {pixel_size_nm: 100}, "
                                           "render: {pixel_nm: 50}, export: thunderstorm}")};
        for (std::size_t job = 0; job < names.size(); ++job) {
            space.write(concat(names[job], ".yaml"), texts[job]);
            const Stopwatch clock;
            if (const Ended ended = cli(space, QString("run %1.yaml --threads 1 --output-dir %1").arg(names[job]));
                ended.status != 0)
                throw std::runtime_error(ended.err);
            seconds[job] = clock.seconds();
        }
    }

    Workspace space;
    std::array<double, names.size()> seconds{};
};

class History {
public:
    History(const Jobs& jobs, unsigned seed)
        : m_jobs(jobs), m_space(jobs.space), m_random(seed), m_folder(concat("shared-", seed))
    {
        for (const char* name : {"notes.txt", ".movie.tif.12.part", "old/table.csv"})
            addUsersFile(name);
    }

    /// Does one thing at random, and returns what has gone wrong, if anything.
    std::string step()
    {
        constexpr std::array usersNames{"table.csv",     "report.html", "looks.csv",        "points.csv",
                                        "bands.csv",     "render.tif",  "thunderstorm.csv", "summary.json",
                                        "checkpoint.h5", "figure.png"};
        m_job = below(3) == 0 ? below(Jobs::names.size()) : m_job;
        std::string fault;
        switch (below(8)) {
        case 0:
            addUsersFile(usersNames.at(below(usersNames.size()))); // perhaps over one of Warpfit's
            break;
        case 1:
            std::erase_if(m_usersFiles,
                          [this](const auto& file) { return below(3) > 0 && fs::remove(m_space.path(file.first)); });
            break;
        case 2:
        case 3:
            fault = runAndKill();
            break;
        case 4:
            fault = runTwoAtOnce();
            break;
        default:
            fault = checked(shell(m_space, command(m_job)), m_job);
        }
        for (const auto& [name, text] : m_usersFiles) {
            if (!fs::exists(m_space.path(name)) || m_space.read(name) != text)
                fault += name + " has changed. ";
        }
        return fault;
    }

    int finished = 0;
    int resumed = 0;

private:
    std::size_t below(std::size_t count) { return m_random() % count; }

    void addUsersFile(const std::string& name)
    {
        const std::string path = concat(m_folder, "/", name);
        m_space.write(path, m_usersFiles[path] = concat("mine ", m_random()));
    }

    QString command(std::size_t job)
    {
        constexpr std::array flags{"", "--resume", "--overwrite", "--resume --overwrite"};
        return concat("exec warpfit-cli run ", Jobs::names.at(job),
                      ".yaml --threads 1 --set checkpoint_s=0.01 --output-dir ", m_folder, " ",
                      flags.at(below(flags.size())))
            .c_str();
    }

    std::string runAndKill()
    {
        QProcess run;
        start(run, m_space, command(m_job));
        if (!run.waitForFinished(static_cast<int>(m_jobs.seconds.at(m_job) * static_cast<double>(below(1200)))))
            sendSignal(run, below(2) == 0 ? SIGKILL : SIGTERM);
        const Ended ended = finish(run);
        return ended.status == -1 || ended.status == 130 ? "" : checked(ended, m_job);
    }

    std::string runTwoAtOnce()
    {
        const std::size_t other = below(Jobs::names.size());
        QProcess first;
        start(first, m_space, command(m_job));
        const Ended second = shell(m_space, command(other));
        const Ended ended = finish(first);
        if (ended.status == 0 && second.status == 0) // one after the other
            return checked(ended, m_job).empty() ? "" : checked(second, other);
        return checked(ended, m_job) + checked(second, other);
    }

    /// A run is either refused for a stated reason, or leaves just the files of a fresh run.
    std::string checked(const Ended& ended, std::size_t job)
    {
        if (ended.status != 0) {
            const auto says = [&ended](const std::string& words) { return ended.err.find(words) != std::string::npos; };
            const bool namesUsersFile = std::ranges::any_of(
                m_usersFiles, [&](const auto& file) { return says(file.first + " is in the way"); });
            const bool isRefused = ended.status == 3 && (says("in use") || says("--overwrite") || namesUsersFile);
            return isRefused || (ended.status == 1 && says("--overwrite"))
                       ? ""
                       : concat("exit ", ended.status, ": ", ended.err);
        }
        const std::string fresh = Jobs::names.at(job);
        if (ended.out.find("already holds") != std::string::npos)
            return summaryIn(m_space, m_folder).at("job_digest") == summaryIn(m_space, fresh).at("job_digest")
                       ? ""
                       : "another job's result was taken for its own. ";
        ++finished;
        resumed += summaryIn(m_space, m_folder).at("resumed") == true ? 1 : 0;
        for (const std::string& name : split(m_space.list(fresh), ' ')) {
            if ((name.ends_with(".csv") || name.ends_with(".tif")) &&
                m_space.read(concat(m_folder, "/", name)) != m_space.read(concat(fresh, "/", name)))
                return name + " is not a fresh run's. ";
        }
        return {};
    }

    const Jobs& m_jobs;
    const Workspace& m_space;
    std::mt19937 m_random;
    std::string m_folder;
    std::size_t m_job = 0;
    std::map<std::string, std::string> m_usersFiles;
};

class SharedFolderTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noOtherFileChangesAndEveryResultIsAFreshRuns()
    {
        const Jobs jobs;
        int finished = 0;
        int resumed = 0;
        for (int seed = 0; seed < 10 * repeats(); ++seed) {
            History history(jobs, seed);
            for (int step = 0; step < 25; ++step) {
                const std::string fault = history.step();
                QVERIFY2(fault.empty(), concat("seed ", seed, ", step ", step, ": ", fault).c_str());
            }
            finished += history.finished;
            resumed += history.resumed;
        }
        qInfo("%d runs finished, %d of them from a checkpoint", finished, resumed);
        QVERIFY(finished >= 20);
    }
};

WARPFIT_TEST(SharedFolderTest);

} // namespace
} // namespace warpfit::test

#include "shared_folder_test.moc"
