#include "ui/common/theme.h"

#include <QApplication>
#include <QIcon>
#include <QPalette>

namespace warpfit::ui {
namespace {

constexpr const char* styleSheet = R"css(
QLabel[role="title"] { font-size: 17pt; font-weight: 600; }
QLabel[role="heading"] { font-size: 11pt; font-weight: 600; }
QLabel[role="muted"] { color: #566070; }
QLabel[role="note"] { background: #e4eff7; color: #12405e; border-radius: 5px; padding: 8px; }
QLabel[role="warning"] { background: #fdf3d8; color: #5e4300; border-radius: 5px; padding: 8px; }
QLabel[role="error"] { background: #fde7e5; color: #94190f; border-radius: 5px; padding: 8px; }
QFrame[role="card"] { background: white; border: 1px solid #d9dde3; border-radius: 8px; }
QPushButton[role="card"] { background: white; border: 1px solid #d9dde3; border-radius: 8px; }
QPushButton[role="card"]:hover, QPushButton[role="card"]:focus { border: 1px solid #0b5f94; background: #f3f8fc; }
QPushButton[role="primary"] { background: #0b5f94; color: white; border: none; border-radius: 4px; padding: 6px 18px; }
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:focus { background: #084a74; }
QPushButton[role="primary"]:disabled { background: #d3d8df; color: #566070; }
QPushButton[role="link"] { border: none; color: #0b5f94; text-align: left; padding: 2px 0; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { text-decoration: underline; }
QPushButton[role="link"]:disabled { color: #8a93a0; }
QLineEdit[invalid="true"], QPlainTextEdit[invalid="true"] { border: 1px solid #c0281c; background: #fff7f6; }
QToolBar { border: none; border-bottom: 1px solid #d9dde3; background: white; padding: 3px 6px; spacing: 6px; }
QMenuBar { background: white; }
QTreeWidget#sidebar { background: #e9ecf1; border: none; padding-top: 8px; outline: none; }
QTreeWidget#sidebar::item { padding: 5px 2px; }
QTreeWidget#sidebar::item:selected, QTreeWidget#sidebar::branch:selected { background: #0b5f94; color: white; }
QListView#curves::item { padding: 3px 4px; }
QTableWidget::item { padding: 0 7px; }
QTableWidget QHeaderView::section { padding: 2px 9px; }
QSplitter::handle { background: #d9dde3; }
QStatusBar::item { border: none; }
)css";

} // namespace

void applyTheme(QApplication& application)
{
    QApplication::setStyle("Fusion");
    QPalette palette(QColor(0xf4, 0xf5, 0xf7), QColor(0xf4, 0xf5, 0xf7));
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, QColor(0x1c, 0x23, 0x2e));
        palette.setColor(QPalette::Disabled, role, QColor(0x8a, 0x93, 0xa0));
    }
    palette.setColor(QPalette::Base, Qt::white);
    palette.setColor(QPalette::AlternateBase, QColor(0xf7, 0xf8, 0xfa));
    palette.setColor(QPalette::Highlight, QColor(0x0b, 0x5f, 0x94));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::PlaceholderText, QColor(0x6b, 0x74, 0x82));
    QApplication::setPalette(palette);
    QApplication::setWindowIcon(QIcon(":/icons/warpfit.svg"));
    application.setStyleSheet(styleSheet);
}

} // namespace warpfit::ui
