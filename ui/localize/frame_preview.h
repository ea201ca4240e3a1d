#pragma once

#include "core/analyses/localize/output/localize_views.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"
#include "ui/common/widgets.h"

class QLabel;
class QSlider;

namespace warpfit::ui {

class CameraMenu;
class PlotWidget;
class SpotInspector;

/// The input, image by image, with rings on the spots that the settings find. A click shows one closely.
class FramePreview : public JobPreview {
    Q_OBJECT

public:
    FramePreview();

    void showJob(const Job& job) override;

private:
    void showFrame();
    void inspect(QPointF point);
    void showProblem(const QString& message, TextRole role = TextRole::Error);

    PlotWidget* m_plot;
    SpotInspector* m_inspector;
    QSlider* m_slider;
    QLabel* m_caption;
    QLabel* m_problem;
    CameraMenu* m_cameras;
    std::shared_ptr<const localize::LocalizeInput> m_input;
    localize::ImagePreview m_shown;
    std::shared_ptr<const localize::LocalizeInput> m_shownInput; ///< that it is of
    std::optional<QPointF> m_inspected;
    BackgroundTask m_opening;
    BackgroundTask m_reading;
};

} // namespace warpfit::ui
