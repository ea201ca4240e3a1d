#include "core/base/second_process.h"
#include "core/base/system.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace warpfit {
namespace {

/// With its closing zero, since an empty message could not be told from the end.
bool sendText(int socket, const std::string& text)
{
    return TEMP_FAILURE_RETRY(send(socket, text.c_str(), text.size() + 1, MSG_NOSIGNAL)) > 0;
}

std::optional<std::string> receiveText(int socket)
{
    std::array<char, 8192> text{};
    if (TEMP_FAILURE_RETRY(recv(socket, text.data(), text.size() - 1, 0)) <= 0)
        return std::nullopt;
    return text.data();
}

} // namespace

SecondProcess::SecondProcess(const char* argument)
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "a second process cannot be started");
    m_socket = ends[0];

    posix_spawn_file_actions_t files{};
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    // Signals that stop a run go to all its processes, and must not look like a crash of this one.
    sigset_t stopping{};
    sigemptyset(&stopping);
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1})
        sigaddset(&stopping, signal);
    posix_spawnattr_t attributes{};
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &stopping);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    // The link still leads to a program that an upgrade has replaced, but under Valgrind it leads to Valgrind.
    std::error_code ignored;
    std::string program = std::filesystem::exists(programPath(), ignored) ? programPath() : "/proc/self/exe";
    std::string word = argument;
    const std::array<char*, 3> words{program.data(), word.data(), nullptr};
    const int failure = posix_spawn(&m_process, program.c_str(), &files, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (failure != 0) {
        close(m_socket);
        throw std::system_error(failure, std::generic_category(), "a second process cannot be started");
    }
}

SecondProcess::~SecondProcess()
{
    close(m_socket);
    kill(m_process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(m_process, nullptr, 0));
}

std::optional<std::string> SecondProcess::ask(const std::string& request) const
{
    return sendText(m_socket, request) ? receiveText(m_socket) : std::nullopt;
}

void SecondProcess::serve(const std::function<std::string(const std::string&)>& answer)
{
    prctl(PR_SET_DUMPABLE, 0); // a crash is expected, and must leave no core file
    std::signal(SIGPROF, SIG_DFL);
    std::signal(SIGALRM, SIG_DFL);
    while (const std::optional<std::string> request = receiveText(STDIN_FILENO)) {
        const std::string reply = answer(*request);
        allow(0, 0);
        sendText(STDIN_FILENO, reply);
    }
    _exit(0);
}

void SecondProcess::allow(int processorSeconds, int realSeconds)
{
    const itimerval limit{.it_value = {.tv_sec = processorSeconds}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    alarm(realSeconds);
}

} // namespace warpfit
