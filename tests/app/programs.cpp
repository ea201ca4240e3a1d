#include "tests/app/programs.h"

#include "tests/support/gpu_testing.h"

#include <QCoreApplication>
#include <QFileInfo>

#include <csignal>

namespace warpfit::test {

QString program(const QString& name)
{
    return QCoreApplication::applicationDirPath() + '/' + name;
}

void start(QProcess& process, const Workspace& space, const QString& command)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("CUDA_VISIBLE_DEVICES", "");
    environment.insert("PATH", program({}) + ':' + environment.value("PATH"));
    for (const char* name :
         {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"})
        environment.insert(name, "1");
    for (const char* name : {"OMPI_MCA_oob_tcp_if_include", "OMPI_MCA_btl_tcp_if_include"})
        environment.insert(name, "lo");
    environment.insert("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"); // for Open MPI 5
    environment.insert("OMPI_MCA_btl", "self,tcp");
    environment.insert("OMPI_MCA_pml", "ob1");
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(space.path("").c_str());
    process.start("sh", {"-c", command});
    process.closeWriteChannel();
}

Ended finish(QProcess& process)
{
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
}

bool runsUntil(QProcess& process, const std::function<bool()>& condition)
{
    while (process.state() != QProcess::NotRunning && !condition())
        process.waitForFinished(1);
    return process.state() != QProcess::NotRunning;
}

void sendSignal(const QProcess& process, int number)
{
    if (process.processId() > 0)
        kill(static_cast<pid_t>(process.processId()), number);
}

std::uintmax_t sizeOf(const Workspace& space, const std::string& name)
{
    return QFileInfo(space.path(name).c_str()).size();
}

Json summaryIn(const Workspace& space, const std::string& folder)
{
    return Json::parse(space.read(folder + "/summary.json"));
}

Ended shell(const Workspace& space, const QString& command)
{
    QProcess process;
    start(process, space, command);
    return finish(process);
}

Ended cli(const Workspace& space, const QString& words, const QString& before)
{
    return shell(space, before + " '" + program() + "' " + words);
}

Ended interpreted(const Workspace& space, const QString& words, const QString& variables)
{
    return cli(space, words,
               QString("WARPFIT_GPU_MODULE='%1' WARPFIT_PTX_STATS=counts.json XDG_CACHE_HOME=$PWD/cache %2")
                   .arg(interpreterModule().c_str(), variables));
}

std::int64_t countOf(const Workspace& space, const char* name)
{
    const Json counts = Json::parse(space.read("counts.json"));
    std::int64_t sum = 0;
    for (const Json& kernel : counts.at("kernels"))
        sum += kernel.at(name).get<std::int64_t>();
    return sum;
}

} // namespace warpfit::test
