#pragma once

#include "tests/support/workspace.h"

#include <QProcess>

namespace warpfit::test {

/// AddressSanitizer reserves terabytes of addresses, which neither a cap on them nor an emulator can bear.
#ifdef __SANITIZE_ADDRESS__
constexpr bool isSanitized = true;
#else
constexpr bool isSanitized = false;
#endif

struct Ended {
    int status; ///< -1 if a signal ended it
    std::string out;
    std::string err;
};

/// The path of one of our programs.
[[nodiscard]] QString program(const QString& name = "warpfit-cli");

/// Starts a shell command in the workspace. No GPU is in its sight, and Open MPI may run as root and on few cores.
void start(QProcess& process, const Workspace& space, const QString& command);
Ended finish(QProcess& process);
/// Waits until the condition holds or the process ends, and says whether it is still running.
bool runsUntil(QProcess& process, const std::function<bool()>& condition);
void sendSignal(const QProcess& process, int number);
Ended shell(const Workspace& space, const QString& command);

/// Runs `warpfit-cli words` through a shell, which is given `before` first.
Ended cli(const Workspace& space, const QString& words, const QString& before = {});

/// The same with the interpreter's module, its counts in counts.json, and a cache in the workspace.
Ended interpreted(const Workspace& space, const QString& words, const QString& variables = {});
/// One of those counts, summed over the kernels.
[[nodiscard]] std::int64_t countOf(const Workspace& space, const char* name);
/// 0 if there is no such file.
[[nodiscard]] std::uintmax_t sizeOf(const Workspace& space, const std::string& name);
[[nodiscard]] Json summaryIn(const Workspace& space, const std::string& folder);

} // namespace warpfit::test

#define NEED_MPI()                                                                                                     \
    if (!QFile::exists(program("warpfit-mpi")))                                                                        \
    SKIP_VISIBLY("warpfit-mpi was not built")
