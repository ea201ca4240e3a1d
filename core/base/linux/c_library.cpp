#include "core/base/c_library.h"

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdlib>

#include <fnmatch.h>
#include <iconv.h>
#include <unistd.h>

namespace warpfit {

double logGammaOnHost(double x)
{
    int sign = 0;
    return ::lgamma_r(x, &sign);
}

bool matchesGlob(const std::string& pattern, const std::string& text)
{
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

void setDefaultVariable(const char* name, const char* value)
{
    setenv(name, value, 0); // NOLINT(concurrency-mt-unsafe): there is one thread
}

bool errorsGoToTerminal()
{
    return isatty(STDERR_FILENO) != 0;
}

void handleStopSignals(void (*handler)(int))
{
    std::signal(SIGINT, handler);
    std::signal(SIGTERM, handler);
    std::signal(SIGUSR1, handler); // which mpirun and srun pass on to their ranks
    std::signal(SIGXFSZ, SIG_IGN);
}

Decoder::Decoder(const std::string& encoding) : m_handle(iconv_open("UTF-8", encoding.c_str())) {}

Decoder::~Decoder()
{
    if (isOpen())
        iconv_close(m_handle);
}

bool Decoder::isOpen() const
{
    return reinterpret_cast<std::intptr_t>(m_handle) != -1;
}

std::string_view Decoder::decode(std::string_view bytes, std::string& text) const
{
    auto* from = const_cast<char*>(bytes.data()); // NOLINT(*-const-cast): iconv only reads it
    std::size_t left = bytes.size();
    for (std::array<char, 1 << 14> buffer{}; left > 0;) {
        char* to = buffer.data();
        std::size_t room = buffer.size();
        const int error = iconv(m_handle, &from, &left, &to, &room) == static_cast<std::size_t>(-1) ? errno : 0;
        text.append(buffer.data(), to);
        if (error != 0 && error != E2BIG)
            return {from, left};
    }
    return {};
}

} // namespace warpfit
