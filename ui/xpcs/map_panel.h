#pragma once

#include "core/analyses/xpcs/output/xpcs_views.h"
#include "ui/plots/plot_widget.h"

class QGridLayout;

namespace warpfit::ui {

enum class MapKind : std::uint8_t { Data, Model, Residual };

/// Data and model share the data's scale, from its 1st to its 99th percentile. Residuals diverge about 0.
[[nodiscard]] PlotImage imageOf(const xpcs::MapPair& maps, MapKind kind);

/// A detector's image, on a scale from its 1st to its 99th percentile.
[[nodiscard]] PlotImage detectorImage(const Numbers& values, int width, int height, const QString& valueLabel);

/// One map's data, model and residuals, which zoom together, and cuts through it.
class MapPanel : public QWidget {
    Q_OBJECT

public:
    explicit MapPanel(QString modelName);

    void showMaps(const xpcs::MapPair& maps);
    [[nodiscard]] PlotWidget& dataPlot() const { return *m_images.front(); }

private:
    QString m_modelName;
    std::array<PlotWidget*, 3> m_images;
    PlotWidget* m_cuts;
    QGridLayout* m_grid;
};

} // namespace warpfit::ui
