#pragma once

// What we take from the C library beyond standard C++.

#include <string>
#include <string_view>

namespace warpfit {

/// Unlike std::lgamma, which writes a global, several threads may call it at once.
[[nodiscard]] double logGammaOnHost(double x);

/// Whether `text` matches a shell pattern, or is it.
[[nodiscard]] bool matchesGlob(const std::string& pattern, const std::string& text);

/// Sets an environment variable unless it has a value. Call it before threads start.
void setDefaultVariable(const char* name, const char* value);

[[nodiscard]] bool errorsGoToTerminal();
/// Has `handler` called for each signal that asks us to stop, and makes a write past the file size limit an error.
void handleStopSignals(void (*handler)(int));

/// Turns text in one encoding into UTF-8.
class Decoder {
public:
    explicit Decoder(const std::string& encoding);
    ~Decoder();
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    /// Whether the system knows the encoding.
    [[nodiscard]] bool isOpen() const;
    /// Appends to `text` up to the first bad byte or unfinished character, and returns the bytes from there on.
    std::string_view decode(std::string_view bytes, std::string& text) const;

private:
    void* m_handle;
};

} // namespace warpfit
