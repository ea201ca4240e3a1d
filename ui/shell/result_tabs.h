#pragma once

#include "ui/common/page.h"

#include <QPointer>
#include <QTabWidget>

namespace warpfit::ui {

class PlotWidget;

/// The preview of a job, and the plots, table and summary of one of its runs.
class ResultTabs : public QTabWidget {
    Q_OBJECT

public:
    explicit ResultTabs(const Desktop& desktop);

    void showJob(const Job& job);
    /// Throws if the result is not one that its analysis wrote.
    void showResult(const ShownResult& shown);
    /// In the place of the plots, until there is a result or a reason for none.
    void showProgress(const ProgressState& progress);
    /// Says in each of the result's tabs why there is none.
    void showNoResult(const QString& why);

Q_SIGNALS:
    /// In the preview.
    void edited(const std::string& key, const std::optional<warpfit::Node>& value);

private:
    enum Tab : std::uint8_t { Preview, Plots, Rows, Summary };

    void fill(Tab tab, QWidget* content);

    const Desktop& m_desktop;
    const Analysis* m_previewed = nullptr;
    JobPreview* m_preview = nullptr;
    QPointer<PlotWidget> m_trace;
};

} // namespace warpfit::ui
