#pragma once

#include "core/job/settings/settings.h"

#include <QTimer>
#include <QWidget>

#include <deque>

class QLabel;
class QSlider;

namespace warpfit::ui {

/// Sliders for a job's thresholds and, if wanted, its size. Those that the job varies or does not have are hidden.
class DesignSliders : public QWidget {
    Q_OBJECT

public:
    explicit DesignSliders(bool offersSize);

    void showJob(const Settings& settings);

Q_SIGNALS:
    /// Several times a second during a drag.
    void moved(const std::string& key, const warpfit::Node& value);

private:
    struct Row {
        std::string key;
        QLabel* name;
        QSlider* slider;
        QLabel* number;
        Node value; ///< of the key, in which the slider sets one number
    };

    void addRow(const std::string& key, const QString& name);
    void takePosition(Row& row);

    std::deque<Row> m_rows;
    QTimer m_throttle;
    const Row* m_pending = nullptr;
};

} // namespace warpfit::ui
