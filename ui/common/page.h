#pragma once

#include "core/job/job.h"

#include <QWidget>

namespace warpfit::ui {

/// A view with something that File > Export can save.
class Exportable {
public:
    virtual ~Exportable() = default;

    /// Asks where to, and saves.
    virtual void exportContent() = 0;
};

/// Shows what a job would work on, before it is run.
class JobPreview : public QWidget {
    Q_OBJECT

public:
    virtual void showJob(const Job& job) = 0;

Q_SIGNALS:
    /// The user has changed a setting here. There is no value if it is to be removed.
    void edited(const std::string& key, const std::optional<warpfit::Node>& value);
};

/// Shows the data and the fit behind one row of a result's table.
class RowView : public QWidget {
public:
    virtual void showRow(std::int64_t row) = 0;
};

struct ShownResult {
    std::shared_ptr<const Result> result;
    std::filesystem::path file;
    /// Opens a job that follows from it, and runs that.
    std::function<void(const JobText&)> runNewJob;
    /// Its job as the user now has it, and a way to change a setting of that.
    std::function<JobText()> currentJob;
    std::function<void(const std::string& key, const std::optional<Node>& value)> edit;
};

/// An analysis's own views. With these the shell needs to know nothing of it.
struct AnalysisPage {
    std::string analysis;
    QString previewTitle;
    std::function<JobPreview*()> makePreview;
    std::function<QWidget*(ShownResult)> makePlots;
    /// May be empty, or give null for a result whose rows have nothing behind them.
    std::function<RowView*(std::shared_ptr<const Result>)> makeRowView;
};

/// What the window is made of. The workbench outlives it.
struct Desktop {
    const Workbench& workbench;
    std::vector<AnalysisPage> pages;
    std::filesystem::path resultsFolder;
    std::filesystem::path recoveryFolder;

    [[nodiscard]] const AnalysisPage& pageOf(const Analysis& analysis) const
    {
        return *std::ranges::find(pages, analysis.identity().name, &AnalysisPage::analysis);
    }
};

} // namespace warpfit::ui
