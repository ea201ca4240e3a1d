#pragma once

#include "core/analyses/localize/postprocess/render.h"
#include "core/analyses/localize/postprocess/spot_filter.h"
#include "ui/common/background_task.h"
#include "ui/plots/plot_widget.h"

#include <QTimer>

class QComboBox;
class QSlider;

namespace warpfit::ui {

constexpr double nmPerUm = 1000;

/// The super-resolved image, redrawn at the screen's resolution wherever the user zooms.
class SpotImage : public PlotWidget {
    Q_OBJECT

public:
    SpotImage(std::shared_ptr<const Result> result, localize::SpotFilter filter);

    void setFilter(localize::SpotFilter filter);
    [[nodiscard]] localize::Look look() const;
    /// The part of the field that is in sight, with `detail` pixels to each of the screen's.
    [[nodiscard]] localize::RenderView renderView(double detail) const;

Q_SIGNALS:
    /// With how many spots pass the filter.
    void drawn(std::int64_t spots);

private:
    void redraw();

    std::shared_ptr<const Result> m_result;
    localize::SpotFilter m_filter;
    QComboBox* m_colouring;
    QSlider* m_brightness;
    QRectF m_fieldUm;
    QRectF m_drawnUm;
    QTimer m_soon;
    BackgroundTask m_rendering;
};

} // namespace warpfit::ui
