#pragma once

#include "core/analyses/xpcs/output/preview.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QLabel;
class QPushButton;

namespace warpfit::ui {

class BinPicker;
class MapPanel;
class PlotWidget;

/// A job's maps beside the model at its starts, its multi-tau result, or its frames beside their q-map.
class MapPreview : public JobPreview {
    Q_OBJECT

public:
    MapPreview();

    void showJob(const Job& job) override;

private:
    void read();
    void showMaps(const xpcs::MapsPreview& preview);
    void showFrames(const xpcs::FramesPreview& preview);
    void showStatus(const QString& text, const std::vector<std::string>& warnings);
    /// Of the panel, the chart and the frames, hides all but `wanted`, which may be null.
    void showOnly(QWidget* wanted);
    void selectTimes(double from, double to);

    BinPicker* m_bins;
    MapPanel* m_panel;
    PlotWidget* m_chart;
    QWidget* m_frames;
    std::array<PlotWidget*, 2> m_detector; ///< the mean frame and the q-map
    QLabel* m_status;
    QPushButton* m_select;
    std::optional<Settings> m_settings;
    xpcs::Selection m_selection;
    int m_wanted = -1;
    BackgroundTask m_reading;
};

} // namespace warpfit::ui
