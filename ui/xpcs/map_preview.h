#pragma once

#include "core/analyses/xpcs/output/xpcs_views.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QLabel;

namespace warpfit::ui {

class BinPicker;
class MapPanel;

/// A job's maps beside the model at its starts.
class MapPreview : public JobPreview {
    Q_OBJECT

public:
    MapPreview();

    void showJob(const Job& job) override;

private:
    void read();
    void selectTimes(double from, double to);

    BinPicker* m_bins;
    MapPanel* m_panel;
    QLabel* m_status;
    std::optional<Settings> m_settings;
    xpcs::Selection m_selection;
    int m_wanted = -1;
    BackgroundTask m_reading;
};

} // namespace warpfit::ui
