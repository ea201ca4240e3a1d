#include "ui/localize/localize_page.h"

#include "core/analyses/localize/output/separate_movies.h"
#include "ui/localize/calibration_plots.h"
#include "ui/localize/frame_preview.h"
#include "ui/localize/spot_inspector.h"
#include "ui/localize/spot_plots.h"

#include <QComboBox>
#include <QVBoxLayout>

namespace warpfit::ui {

namespace {

/// The movie that some rows of a result come from.
struct OpenMovie {
    IndexRange rows;
    std::shared_ptr<const Result> result; ///< with only those rows
    localize::LocalizeInput input;
};

std::shared_ptr<const OpenMovie> openMovie(std::shared_ptr<const Result> result, std::int64_t row,
                                           const std::stop_token& stop)
{
    IndexRange rows{0, static_cast<std::int64_t>(result->table.rowCount())};
    const std::vector<std::string> sources = localize::sourcesOf(result->summary.at("result"));
    if (!sources.empty()) {
        const std::string source = result->table.column("source").text(row);
        rows = localize::rowsOfSource(result->table, source);
        result = std::make_shared<const Result>(
            localize::movieOf(*result, std::ranges::find(sources, source) - sources.begin()));
    }
    return std::make_shared<const OpenMovie>(OpenMovie{rows, result, localize::inputBehind(*result, stop)});
}

/// A result holds no pixels, so this reads them from its input.
class SpotRowView final : public RowView {
public:
    explicit SpotRowView(std::shared_ptr<const Result> result)
        : m_result(std::move(result)), m_inspector(new SpotInspector), m_problem(makeLabel({}, TextRole::Note))
    {
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_problem);
        column->addWidget(m_inspector);
        m_problem->hide();
    }

    void showRow(std::int64_t row) override
    {
        m_reading.start(
            [result = m_result, known = m_movie, row](const std::stop_token& stop) {
                const auto movie =
                    known && row >= known->rows.first && row < known->rows.end() ? known : openMovie(result, row, stop);
                return std::pair(movie,
                                 localize::closeUpOfRow(movie->input, *movie->result, row - movie->rows.first, stop));
            },
            [this](const auto& done) {
                m_movie = done.first;
                m_inspector->showSpot(done.second);
                explain({});
            },
            [this](const QString& message) {
                explain(SpotInspector::tr("The spot's pixels cannot be shown. %1").arg(message));
            });
    }

private:
    void explain(const QString& problem)
    {
        showText(m_problem, problem);
        m_inspector->setVisible(problem.isEmpty());
    }

    std::shared_ptr<const Result> m_result;
    std::shared_ptr<const OpenMovie> m_movie;
    SpotInspector* m_inspector;
    QLabel* m_problem;
    BackgroundTask m_reading;
};

/// The plots of one movie at a time.
QWidget* makeSeparatePlots(const ShownResult& shown, const std::vector<std::string>& sources)
{
    auto page = std::make_unique<QWidget>();
    auto* choice = new QComboBox;
    choice->setObjectName("source");
    choice->setAccessibleName(SpotPlots::tr("Movie to show"));
    auto* column = new QVBoxLayout(page.get());
    column->setContentsMargins(9, 9, 0, 0);
    column->addWidget(choice, 0, Qt::AlignLeft);
    auto* holder = new QVBoxLayout;
    column->addLayout(holder, 1);
    QObject::connect(choice, &QComboBox::currentIndexChanged, holder, [shown, holder](int source) {
        ShownResult movie = shown;
        movie.result = std::make_shared<const Result>(localize::movieOf(*shown.result, source));
        auto* plots = new SpotPlots(std::move(movie));
        if (holder->count() > 0)
            plots->setFilter(qobject_cast<SpotPlots*>(holder->itemAt(0)->widget())->filter());
        clearLayout(holder);
        holder->addWidget(plots);
    });
    for (const std::string& source : sources)
        choice->addItem(qString(source));
    return page.release();
}

} // namespace

AnalysisPage localizePage()
{
    return {"localize", FramePreview::tr("Data"), [] { return new FramePreview; },
            [](ShownResult shown) -> QWidget* {
                if (const auto sources = localize::sourcesOf(shown.result->summary.at("result")); !sources.empty())
                    return makeSeparatePlots(shown, sources);
                if (shown.result->summary.at("result").contains("status_counts"))
                    return new SpotPlots(std::move(shown));
                return makeCalibrationPlots(shown);
            },
            [](std::shared_ptr<const Result> result) {
                return result->summary.at("result").contains("status_counts") ? new SpotRowView(std::move(result))
                                                                              : nullptr;
            }};
}

} // namespace warpfit::ui
