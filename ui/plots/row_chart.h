#pragma once

#include "core/io/charts/chart.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

namespace warpfit::ui {

class PlotWidget;

/// Shows a row as a chart, which is made in the background.
class RowChart final : public RowView {
public:
    explicit RowChart(std::function<Chart(std::int64_t row, const std::stop_token&)> chartOf);
    void showRow(std::int64_t row) override;

private:
    std::function<Chart(std::int64_t, const std::stop_token&)> m_chartOf;
    PlotWidget* m_plot;
    BackgroundTask m_making;
};

} // namespace warpfit::ui
