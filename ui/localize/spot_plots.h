#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <QTimer>

class QComboBox;

namespace warpfit::ui {

class PlotWidget;

/// The super-resolved image, redrawn at the screen's resolution wherever the user zooms, and histograms of the fits.
class SpotPlots : public QWidget {
    Q_OBJECT

public:
    explicit SpotPlots(std::shared_ptr<const Result> result);

private:
    void showChoice();
    void renderView();

    std::shared_ptr<const Result> m_result;
    QComboBox* m_choice;
    PlotWidget* m_image;
    PlotWidget* m_chart;
    QRectF m_fieldUm;
    QRectF m_drawnUm;
    QTimer m_settled;
    BackgroundTask m_rendering;
    BackgroundTask m_counting;
};

} // namespace warpfit::ui
