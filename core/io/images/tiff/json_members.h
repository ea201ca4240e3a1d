#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace warpfit {

/// The members of a JSON object, as views of its text. Micro-Manager stores kilobytes of JSON with every page, of which
/// a few members are needed, and not always in valid UTF-8. So this only finds where each value starts and ends.
class JsonMembers {
public:
    /// Members after this many are ignored.
    static constexpr std::size_t maxMembers = 100'000;

    /// Of text that is cut short, the complete members are kept.
    explicit JsonMembers(std::string_view object);

    /// Each name without its quotes, and its value as written.
    [[nodiscard]] const std::vector<std::pair<std::string_view, std::string_view>>& all() const { return m_members; }
    /// The value as written; empty if there is none.
    [[nodiscard]] std::string_view text(std::string_view name) const;
    /// The same without a string's quotes. Its escapes stay.
    [[nodiscard]] std::string_view unquoted(std::string_view name) const;
    /// A number, which may be written as a string.
    [[nodiscard]] std::optional<double> number(std::string_view name) const;

private:
    std::vector<std::pair<std::string_view, std::string_view>> m_members;
};

} // namespace warpfit
