#pragma once

#include <functional>
#include <optional>
#include <string>

namespace warpfit {

/// Another process of this program, which answers requests that might crash it or never end.
class SecondProcess {
public:
    /// Starts the program with `argument` alone, on which its `main` must call `serve`. Throws std::system_error.
    explicit SecondProcess(const char* argument);
    ~SecondProcess();
    SecondProcess(const SecondProcess&) = delete;
    SecondProcess& operator=(const SecondProcess&) = delete;

    /// The answer; nothing if the process ended before it gave one.
    [[nodiscard]] std::optional<std::string> ask(const std::string& request) const;

    /// In the second process: answers requests until the first one ends.
    [[noreturn]] static void serve(const std::function<std::string(const std::string&)>& answer);
    /// In the second process: ends it unless this is called again, or the answer is given, within so many seconds of
    /// processor time and of real time.
    static void allow(int processorSeconds, int realSeconds);

private:
    int m_socket = -1;
    int m_process = 0;
};

} // namespace warpfit
