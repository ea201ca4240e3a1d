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
#include <QPushButton>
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
    explicit XpcsPlots(const ShownResult& shown)
        : m_result(shown.result), m_parts(xpcs::FitView::partsOf(*m_result)), m_source(new QComboBox),
          m_view(new QComboBox), m_map(new QComboBox), m_holder(new QVBoxLayout)
    {
        auto* choices = new QHBoxLayout;
        for (const auto& [box, name, said] : {std::tuple{m_view, "xpcsView", tr("What to show")},
                                              {m_source, "xpcsSource", tr("File and ring")},
                                              {m_map, "xpcsMap", tr("Map")}}) {
            box->setObjectName(name);
            box->setAccessibleName(said);
            box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
            choices->addWidget(box);
        }
        choices->addStretch();
        if (m_result->summary.at("result").contains("suggested_model") && shown.edit) {
            auto* offer = new QPushButton(tr("Switch to Laminar Flow"));
            offer->setObjectName("offerFlow");
            offer->setToolTip(tr("The rates differ by angle, as they do under shear. This changes the job's model, "
                                 "which then needs the gap."));
            connect(offer, &QPushButton::clicked, this,
                    [edit = shown.edit] { edit("model", Node::plain("laminar_flow")); });
            choices->addWidget(offer);
        }
        auto* column = new QVBoxLayout(this);
        column->addLayout(choices);
        column->addLayout(m_holder, 1);

        for (const xpcs::FitView& part : m_parts)
            m_source->addItem(qString(part.label()));
        m_source->setVisible(m_source->count() > 1);
        offerViews();
        offerMaps();
        connect(m_source, &QComboBox::currentIndexChanged, this, [this] { offerMaps(); });
        connect(m_view, &QComboBox::currentIndexChanged, this, [this] { draw(); });
        connect(m_map, &QComboBox::currentIndexChanged, this, [this] { draw(); });
    }

private:
    enum View : std::uint8_t { Maps, AllData, AllFits, AllResiduals, G2, Rates, Traces, Corner };

    [[nodiscard]] const xpcs::FitView& fit() const { return m_parts.at(m_source->currentIndex()); }

    void offerViews()
    {
        const std::string model = fit().model();
        const bool isOfG2 = model.empty() || model == "g2";
        const auto offer = [this](bool isThere, View view, const QString& name) {
            if (isThere)
                m_view->addItem(name, view);
        };
        offer(isOfG2, G2, tr("g2"));
        offer(model == "g2", Rates, tr("Rates against q"));
        offer(fit().hasMaps(), Maps, tr("Maps"));
        offer(fit().hasMaps(), AllData, isOfG2 ? tr("All maps: data") : tr("All angles: data"));
        offer(fit().hasMaps() && !isOfG2, AllFits, tr("All angles: fit"));
        offer(fit().hasMaps() && !model.empty(), AllResiduals,
              isOfG2 ? tr("All maps: residual") : tr("All angles: residual"));
        offer(!isOfG2 && m_result->tables.contains("g2"), G2, tr("g2"));
        offer(!isOfG2, Rates, tr("Rates"));
        offer(!fit().sampled().empty(), Traces, tr("Traces"));
        offer(!fit().sampled().empty(), Corner, tr("Corner plot"));
    }

    void offerMaps()
    {
        const QSignalBlocker quiet(m_map);
        const QString chosen = m_map->currentText();
        m_map->clear();
        for (const xpcs::Bin& bin : fit().hasMaps() ? fit().bins() : std::vector<xpcs::Bin>())
            m_map->addItem(binName(bin));
        m_map->setCurrentIndex(std::max(m_map->findText(chosen), 0));
        draw();
    }

    void draw()
    {
        const auto view = static_cast<View>(m_view->currentData().toInt());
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
                view == Corner ? drawCorner() : drawRows(view);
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

    void drawRows(View view)
    {
        constexpr std::size_t maxShown = 72;
        std::vector<Chart> charts;
        if (view != Traces)
            charts = view == Rates ? fit().rateCharts() : fit().g2Charts();
        for (const std::string& name : view == Traces ? fit().sampled() : std::vector<std::string>())
            charts.push_back(fit().traceChart(name));
        for (int row = 0; const Chart& chart : std::span(charts).first(std::min(charts.size(), maxShown)))
            m_sheet->add(row++, 0, {300, view == G2 ? 280 : 170}).setChart(chart);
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
    std::vector<xpcs::FitView> m_parts;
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
            [](const ShownResult& shown) { return new XpcsPlots(shown); },
            [](std::shared_ptr<const Result> result) {
                return new RowChart([result = std::move(result)](std::int64_t row, const std::stop_token& /*stop*/) {
                    return xpcs::chartOfRow(*result, row);
                });
            }};
}

} // namespace warpfit::ui
