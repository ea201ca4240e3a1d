#include "ui/common/theme.h"

#include <QApplication>
#include <QIcon>
#include <QPalette>
#include <QToolTip>
#include <array>

namespace warpfit::ui {
namespace {

struct Shades {
    const char* name; ///< in the style sheet
    QRgb light;
    QRgb dark;
};

/// In the order of Tone.
constexpr std::array<Shades, 18> shades{{
    {"@window;", 0xf4f5f7, 0x23272e},
    {"@base;", 0xffffff, 0x181b20},
    {"@stripe;", 0xf7f8fa, 0x1e2228},
    {"@sidebar;", 0xe9ecf1, 0x1d2026},
    {"@line;", 0xd9dde3, 0x414854},
    {"@grid;", 0xe6e9ee, 0x2d323b},
    {"@text;", 0x1c232e, 0xe4e8ee},
    {"@muted;", 0x566070, 0xa3adbb},
    {"@disabled;", 0x666f7d, 0x8c95a3},
    {"@link;", 0x0b5f94, 0x6cb9ee},
    {"@accent;", 0x0b5f94, 0x1b6fa6},
    {"@onAccent;", 0xffffff, 0xffffff},
    {"@note;", 0xe4eff7, 0x1c3445},
    {"@onNote;", 0x12405e, 0xbfe0f7},
    {"@warning;", 0xfdf3d8, 0x40350f},
    {"@onWarning;", 0x5e4300, 0xf7dc8f},
    {"@error;", 0xfde7e5, 0x4a1f1c},
    {"@onError;", 0x94190f, 0xffb4ac},
}};

constexpr const char* styleSheet = R"css(
QLabel[role="title"] { font-size: %1pt; font-weight: 600; }
QLabel[role="heading"] { font-size: %2pt; font-weight: 600; }
QLabel[changed="true"] { font-weight: 700; }
QLabel[role="muted"] { color: @muted; }
QLabel[role="note"] { background: @note; color: @onNote; border-radius: 5px; padding: 8px; }
QLabel[role="warning"] { background: @warning; color: @onWarning; border-radius: 5px; padding: 8px; }
QLabel[role="error"] { background: @error; color: @onError; border-radius: 5px; padding: 8px; }
QFrame[role="card"], QPushButton[role="card"] { background: @base; border: 1px solid @line; border-radius: 8px; }
QPushButton[role="card"]:hover, QPushButton[role="card"]:focus { border: 1px solid @link; background: @stripe; }
QPushButton[role="primary"] {
    background: @accent; color: @onAccent; border: 2px solid @accent; border-radius: 4px; padding: 4px 16px;
}
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:focus { border-color: @text; }
QPushButton[role="primary"]:disabled { background: @grid; border-color: @grid; color: @muted; }
QPushButton[role="link"] { border: none; color: @link; text-align: left; padding: 2px 0; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { text-decoration: underline; }
QPushButton[role="link"]:disabled { color: @disabled; }
QLineEdit[invalid="true"], QPlainTextEdit[invalid="true"] { border: 1px solid @onError; background: @error; }
QCheckBox::indicator:unchecked { border: 1px solid @disabled; background: @base; }
QCheckBox::indicator:unchecked:focus { border: 1px solid @link; background: @note; }
QToolBar { border: none; border-bottom: 1px solid @line; background: @base; padding: 3px 6px; spacing: 6px; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QMenuBar { background: @base; }
QTreeWidget#sidebar { background: @sidebar; border: none; padding-top: 8px; outline: none; }
QTreeWidget#sidebar::item { padding: 5px 2px; }
QTreeWidget#sidebar::item:selected, QTreeWidget#sidebar::branch:selected { background: @line; color: @text; }
QTreeWidget#sidebar::item:selected:focus { background: @accent; color: @onAccent; }
QListView#curves::item { padding: 3px 4px; }
QTableWidget::item { padding: 0 7px; }
QTableWidget QHeaderView::section { padding: 2px 9px; }
QSplitter::handle { background: @line; }
QStatusBar::item { border: none; }
)css";

QPalette paletteOf(bool isDark)
{
    const auto tone = [isDark](Tone which) { return toneOf(which, isDark); };
    QPalette palette(isDark ? tone(Tone::Grid) : tone(Tone::Window), tone(Tone::Window));
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, tone(Tone::Text));
        palette.setColor(QPalette::Disabled, role, tone(Tone::DisabledText));
    }
    for (const auto& [role, which] : {std::pair{QPalette::Base, Tone::Base},
                                      {QPalette::ToolTipBase, Tone::Base},
                                      {QPalette::AlternateBase, Tone::Stripe},
                                      {QPalette::Highlight, Tone::AccentBack},
                                      {QPalette::HighlightedText, Tone::AccentText},
                                      {QPalette::Link, Tone::LinkText},
                                      {QPalette::PlaceholderText, Tone::DisabledText}})
        palette.setColor(role, tone(which));
    return palette;
}

} // namespace

bool isDarkTheme()
{
    return QApplication::palette().window().color().lightness() < 128;
}

QColor toneOf(Tone tone, bool isDark)
{
    const Shades& both = shades.at(static_cast<std::size_t>(tone));
    return isDark ? both.dark : both.light;
}

void applyTheme(const std::string& theme, std::optional<double> fontPoints)
{
    static const bool systemIsDark = isDarkTheme();
    static const QFont systemFont = QApplication::font();
    const bool isDark = theme == "dark" || (theme == "system" && systemIsDark);
    QFont font = systemFont;
    if (fontPoints)
        font.setPointSizeF(*fontPoints);
    const double points = QFontInfo(font).pointSizeF();
    QString sheet = QString(styleSheet).arg(1.8 * points).arg(1.2 * points);
    for (const Shades& both : shades)
        sheet.replace(both.name, QColor(isDark ? both.dark : both.light).name() + ';');

    if (sheet == qApp->styleSheet())
        return;
    qApp->setStyleSheet({}); // which would keep palettes and fonts from reaching the widgets
    QApplication::setStyle("Fusion");
    QApplication::setPalette(paletteOf(isDark));
    QToolTip::setPalette(paletteOf(isDark));
    QApplication::setFont(font);
    QApplication::setWindowIcon(QIcon(":/icons/warpfit.svg"));
    qApp->setStyleSheet(sheet);
}

} // namespace warpfit::ui
