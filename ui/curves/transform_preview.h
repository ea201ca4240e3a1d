#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

namespace warpfit::ui {

class CurveChooser;
class FileView;
class PreviewMessage;
class StepList;
class TracePlot;

/// A curve before and after the job's steps, over the list of those.
class TransformPreview : public JobPreview {
    Q_OBJECT

public:
    TransformPreview();

    void showJob(const Job& job) override;

private:
    struct Shown;

    void refresh();

    TracePlot* m_before;
    TracePlot* m_after;
    CurveChooser* m_curve;
    PreviewMessage* m_message;
    StepList* m_steps;
    FileView* m_file;
    std::optional<Settings> m_settings;
    std::shared_ptr<const Shown> m_shown;
    BackgroundTask m_working;
};

} // namespace warpfit::ui
