#pragma once

#include "core/analyses/curve_fit/output/parameter_maps.h"
#include "ui/plots/plot_widget.h"

class QComboBox;

namespace warpfit::ui {

/// The maps of a fit for each pixel, one at a time. A click chooses a pixel's curve.
class MapView : public PlotWidget {
    Q_OBJECT

public:
    explicit MapView(std::shared_ptr<const Result> result);

    [[nodiscard]] std::int64_t curve() const { return m_curve; }

Q_SIGNALS:
    void curveChosen();

private:
    void draw();
    void choose(std::int64_t curve);

    std::shared_ptr<const Result> m_result;
    curve_fit::ParameterMaps m_maps;
    QComboBox* m_column;
    std::int64_t m_curve = 0;
    BackgroundTask m_drawing;
};

} // namespace warpfit::ui
