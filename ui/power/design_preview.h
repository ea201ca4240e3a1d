#pragma once

#include "ui/common/background_task.h"
#include "ui/common/page.h"

class QLabel;

namespace warpfit::ui {

class DesignSliders;
class FactsView;
class ViewPane;

/// Restates a job in words, as a protocol would, and simulates it at once: with a few trials, and then with ever more.
class DesignPreview : public JobPreview {
    Q_OBJECT

public:
    DesignPreview();

    void showJob(const Job& job) override;

private:
    /// Unless `seconds` would give no more than the `shown` trials.
    void simulate(const Job& job, double seconds, std::int64_t shown);
    void showStatus(const QString& text, bool hasResult);

    ViewPane* m_pane;
    DesignSliders* m_sliders;
    QLabel* m_status;
    FactsView* m_words;
    BackgroundTask m_simulation;
};

} // namespace warpfit::ui
