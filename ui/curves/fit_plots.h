#pragma once

#include "core/analyses/curve_fit/output/fit_views.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QComboBox;
class QLabel;

namespace warpfit::ui {

class CurveList;
class MapView;
class PlotWidget;

/// A result's curves, each with its fit or its draws, and the trends across them.
class FitPlots : public QWidget {
    Q_OBJECT

public:
    explicit FitPlots(ShownResult shown);

private:
    enum View : std::uint8_t { Fit, Trend, Trace, Ranks, Pair, Prior };

    [[nodiscard]] QWidget* makeTrendBar();
    /// Fills the page with `plots`, and on their left what chooses a curve.
    void placeWithChooser(QWidget* plots);
    [[nodiscard]] View view() const;
    [[nodiscard]] std::int64_t curve() const;
    void changeView();
    void draw();
    void showParameters();

    ShownResult m_shown;
    std::shared_ptr<const curve_fit::FittedCurves> m_fitted;
    CurveList* m_curves = nullptr; ///< a fit for each pixel has the next in the place of this
    MapView* m_map = nullptr;
    QComboBox* m_view;
    QComboBox* m_quantity;
    QComboBox* m_against;
    QComboBox* m_trendModel;
    QWidget* m_trendBar;
    PlotWidget* m_plot;
    PlotWidget* m_residuals;
    QLabel* m_parameters;
    BackgroundTask m_drawing;
};

} // namespace warpfit::ui
