#pragma once

#include "core/analyses/localize/localize_input.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QLabel;
class QSlider;

namespace warpfit::ui {

class PlotWidget;

/// The input, image by image, with rings on the spots that the settings find.
class FramePreview : public JobPreview {
    Q_OBJECT

public:
    FramePreview();

    void showJob(const Job& job) override;

private:
    void showFrame();
    void showProblem(const QString& message);

    PlotWidget* m_plot;
    QSlider* m_slider;
    QLabel* m_caption;
    QLabel* m_problem;
    std::shared_ptr<const localize::LocalizeInput> m_input;
    BackgroundTask m_opening;
    BackgroundTask m_reading;
};

} // namespace warpfit::ui
