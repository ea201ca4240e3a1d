#pragma once

#include <cstdint>
#include <string_view>

namespace warpfit::ptx {

/// Reads PTX a word or a punctuation mark at a time. Commas and comments count as space.
class Tokens {
public:
    explicit Tokens(std::string_view text) : m_text(text) { advance(); }

    /// Empty at the end.
    [[nodiscard]] std::string_view peek() const { return m_next; }
    /// Throws Fault at the end.
    std::string_view take();
    bool takeIf(std::string_view token);
    /// Skips the rest of the line that the next token is on.
    void skipLine();
    void skipPast(std::string_view token);
    /// Takes a block in braces, and returns it with them.
    std::string_view takeBlock();

private:
    void advance();

    std::string_view m_text;
    std::size_t m_position = 0; ///< after the next token
    std::string_view m_next;
};

[[nodiscard]] bool isLiteral(std::string_view token);
/// The bits of an integer, or of a float written in hexadecimal as 0f3F800000 or 0d3FF0000000000000.
[[nodiscard]] std::uint64_t literalBits(std::string_view token);

} // namespace warpfit::ptx
