#pragma once

class QApplication;

namespace warpfit::ui {

/// Fusion with our palette, style sheet and icon, so that the app looks the same on every desktop.
void applyTheme(QApplication& application);

} // namespace warpfit::ui
