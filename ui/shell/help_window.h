#pragma once

#include <QDialog>

class QTextBrowser;

namespace warpfit::ui {

/// The manual, which is built into the program.
class HelpWindow : public QDialog {
    Q_OBJECT

public:
    explicit HelpWindow(QWidget* parent);
    /// By its name in docs, without the ending.
    void showPage(const QString& page);

private:
    QTextBrowser* m_text;
};

} // namespace warpfit::ui
