#include "ui/xpcs/xpcs_page.h"

#include "core/base/text.h"
#include "core/job/run_job.h"
#include "ui/common/widgets.h"
#include "ui/plots/row_chart.h"
#include "ui/xpcs/map_panel.h"
#include "ui/xpcs/map_preview.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCoreApplication>
#include <QLabel>
#include <QScrollArea>

namespace warpfit::ui {
namespace {

QString binName(const xpcs::Bin& bin)
{
    return qString(concat("phi ", roundedNumber(bin.phi, 4), "°, q ", roundedNumber(bin.q)));
}

/// Plots in rows, which scroll if they do not fit.
class PlotSheet final : public QScrollArea {
public:
    PlotSheet() : m_grid(new QGridLayout(new QWidget))
    {
        setFrameShape(NoFrame);
        setWidgetResizable(true);
        setWidget(m_grid->parentWidget());
    }

    PlotWidget& add(int row, int column, QSize least)
    {
        auto* plot = new PlotWidget;
        plot->setMinimumSize(least);
        m_grid->addWidget(plot, row, column);
        m_grid->setColumnStretch(column, 1);
        return *plot;
    }

private:
    QGridLayout* m_grid;
};

class XpcsPlots final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(XpcsPlots)

public:
    explicit XpcsPlots(std::shared_ptr<const Result> result)
        : m_result(std::move(result)), m_source(new QComboBox), m_view(new QComboBox), m_map(new QComboBox),
          m_holder(new QVBoxLayout)
    {
        auto* choices = new QHBoxLayout;
        for (const auto& [box, name, said] : {std::tuple{m_view, "xpcsView", tr("What to show")},
                                              {m_source, "xpcsSource", tr("File")},
                                              {m_map, "xpcsMap", tr("Map")}}) {
            box->setObjectName(name);
            box->setAccessibleName(said);
            box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
            choices->addWidget(box);
        }
        choices->addStretch();
        auto* column = new QVBoxLayout(this);
        column->addLayout(choices);
        column->addLayout(m_holder, 1);

        for (const std::string& source : xpcs::FitView::sourcesOf(*m_result))
            m_source->addItem(qString(source));
        m_source->setVisible(m_source->count() > 1);
        m_view->addItems(
            {tr("Maps"), tr("All angles: data"), tr("All angles: fit"), tr("All angles: residual"), tr("Rates")});
        if (!fit().sampled().empty())
            m_view->addItems({tr("Traces"), tr("Corner plot")});
        offerMaps();
        connect(m_source, &QComboBox::currentIndexChanged, this, [this] { offerMaps(); });
        connect(m_view, &QComboBox::currentIndexChanged, this, [this] { draw(); });
        connect(m_map, &QComboBox::currentIndexChanged, this, [this] { draw(); });
    }

private:
    enum View : std::uint8_t { Maps, AllData, AllFits, AllResiduals, Rates, Traces, Corner };

    [[nodiscard]] xpcs::FitView fit() const { return {*m_result, static_cast<std::size_t>(m_source->currentIndex())}; }

    void offerMaps()
    {
        const QSignalBlocker quiet(m_map);
        const QString chosen = m_map->currentText();
        m_map->clear();
        for (const xpcs::Bin& bin : fit().bins())
            m_map->addItem(binName(bin));
        m_map->setCurrentIndex(std::max(m_map->findText(chosen), 0));
        draw();
    }

    void draw()
    {
        const auto view = static_cast<View>(m_view->currentIndex());
        m_map->setVisible(view == Maps);
        if (view != Maps || !m_panel) { // which keeps its zoom from map to map
            clearLayout(m_holder);
            m_panel = view == Maps ? new MapPanel(tr("Fit")) : nullptr;
            m_sheet = view == Maps ? nullptr : new PlotSheet;
            m_holder->addWidget(m_panel ? static_cast<QWidget*>(m_panel) : m_sheet);
        }
        const Outcome outcome = attempt([&] {
            if (view == Maps)
                m_panel->showMaps(fit().maps(m_map->currentIndex()));
            else if (view <= AllResiduals)
                drawAllAngles(static_cast<MapKind>(view - AllData));
            else
                view == Corner ? drawCorner() : drawRows(view == Rates);
        });
        if (!outcome.isDone())
            m_holder->addWidget(makeLabel(qString(outcome.message), TextRole::Error));
    }

    void drawAllAngles(MapKind kind)
    {
        constexpr int maxShown = 72;
        for (int map = 0; map < std::min(m_map->count(), maxShown); ++map) {
            PlotImage image = imageOf(fit().maps(map), kind);
            image.title = m_map->itemText(map);
            PlotWidget& plot = m_sheet->add(map / 2, map % 2, {300, 230});
            plot.makeCompact();
            plot.setImage(image);
        }
    }

    void drawRows(bool areRates)
    {
        std::vector<Chart> charts = areRates ? fit().rateCharts() : std::vector<Chart>();
        for (const std::string& name : areRates ? std::vector<std::string>() : fit().sampled())
            charts.push_back(fit().traceChart(name));
        for (int row = 0; const Chart& chart : charts)
            m_sheet->add(row++, 0, {300, 170}).setChart(chart);
    }

    void drawCorner()
    {
        const std::vector<std::string> names = fit().sampled();
        for (int row = 0; row < std::ssize(names); ++row) {
            for (int column = 0; column <= row; ++column) {
                PlotWidget& plot = m_sheet->add(row, column, {260, 170});
                plot.makeCompact();
                plot.setChart(fit().pairChart(names[column], names[row]));
            }
        }
    }

    std::shared_ptr<const Result> m_result;
    QComboBox* m_source;
    QComboBox* m_view;
    QComboBox* m_map;
    QBoxLayout* m_holder;
    MapPanel* m_panel = nullptr;
    PlotSheet* m_sheet = nullptr;
};

} // namespace

AnalysisPage xpcsPage()
{
    return {"xpcs", MapPreview::tr("Data"), [] { return new MapPreview; },
            [](const ShownResult& shown) { return new XpcsPlots(shown.result); },
            [](std::shared_ptr<const Result> result) {
                return new RowChart([result = std::move(result)](std::int64_t row, const std::stop_token& /*stop*/) {
                    return xpcs::chartOfRow(*result, row);
                });
            }};
}

} // namespace warpfit::ui
