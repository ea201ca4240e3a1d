#pragma once

#include <QDialog>

class QLabel;

namespace warpfit::ui {

/// Each change is saved at once.
class PreferencesDialog : public QDialog {
    Q_OBJECT

public:
    explicit PreferencesDialog(QWidget* parent);

Q_SIGNALS:
    void changed();

private:
    void save(const std::string& key, const QString& text);
    void showValues();

    QLabel* m_problem;
    QList<QWidget*> m_editors; ///< each named by its key
};

} // namespace warpfit::ui
