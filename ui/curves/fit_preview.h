#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QToolButton;

namespace warpfit::ui {

class CurveChooser;
class FileView;
class PlotWidget;
class PreviewMessage;

/// A curve with the model at its starts, over the file that it comes from.
class FitPreview : public JobPreview {
    Q_OBJECT

public:
    FitPreview();

    void showJob(const Job& job) override;

private:
    struct Loaded;

    void draw();
    void setRange(double low, double high);
    void showProblem(const QString& message);

    PlotWidget* m_plot;
    CurveChooser* m_curve;
    QToolButton* m_selecting;
    PreviewMessage* m_message;
    FileView* m_file;
    std::shared_ptr<const Loaded> m_loaded;
    BackgroundTask m_loading;
    BackgroundTask m_drawing;
};

} // namespace warpfit::ui
