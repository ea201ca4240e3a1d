#pragma once

#include <QColor>
#include <optional>
#include <string>

namespace warpfit::ui {

/// What a colour is for. Each that ends in `Text` has a contrast of at least 4.5:1 on its `Back`, or else on `Window`
/// and `Base`.
enum class Tone : std::uint8_t {
    Window,
    Base,
    Stripe,
    Sidebar,
    Line,
    Grid,
    Text,
    MutedText,
    DisabledText,
    LinkText,
    AccentBack,
    AccentText,
    NoteBack,
    NoteText,
    WarningBack,
    WarningText,
    ErrorBack,
    ErrorText,
};

[[nodiscard]] bool isDarkTheme();
[[nodiscard]] QColor toneOf(Tone tone, bool isDark = isDarkTheme());

/// Fusion with our palette, style sheet and icon, so that the app looks the same on every desktop. `theme` is system,
/// light or dark.
void applyTheme(const std::string& theme, std::optional<double> fontPoints);

} // namespace warpfit::ui
