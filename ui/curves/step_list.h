#pragma once

#include "core/job/settings/document.h"

#include <QWidget>

class QListWidget;

namespace warpfit::ui {

/// A job's steps, to add, edit, switch off, reorder and remove.
class StepList : public QWidget {
    Q_OBJECT

public:
    StepList();

    /// They must have passed their check.
    void showSteps(const std::vector<Node>& steps);

Q_SIGNALS:
    void edited(const warpfit::Node& steps);

private:
    void addItem(const QString& text, bool isEnabled);
    void move(int by);
    void report();

    QListWidget* m_list;
};

} // namespace warpfit::ui
