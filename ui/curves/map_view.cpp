#include "ui/curves/map_view.h"

#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/math/statistics.h"
#include "ui/common/widgets.h"

#include <QComboBox>

namespace warpfit::ui {
namespace {

/// The colours run from the 1st to the 99th percentile. A pixel's centre is at its column and row.
PlotImage imageOf(const Result& result, const std::string& column)
{
    Picture map = curve_fit::ParameterMaps(result).mapOf(column);
    std::vector<float> known;
    std::ranges::copy_if(map.pixels, std::back_inserter(known), [](float value) { return std::isfinite(value); });
    const QRectF area(-0.5, -0.5, map.width, map.height);
    return {.width = map.width,
            .height = map.height,
            .values = std::move(map.pixels),
            .area = area,
            .whole = area,
            .valueLabel = qString(curves::withUnit(column, result.table.column(column).unit)),
            .low = known.empty() ? 0 : quantile(known, 0.01),
            .high = known.empty() ? 1 : quantile(known, 0.99),
            .palette = Palette::Even,
            .axisNames = {MapView::tr("column"), MapView::tr("row")}};
}

} // namespace

MapView::MapView(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_maps(*m_result), m_column(new QComboBox)
{
    setObjectName("map");
    m_column->setObjectName("mapChoice");
    m_column->setAccessibleName(tr("Which map"));
    m_column->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    for (const std::string& name : curve_fit::quantityNames(*m_result))
        m_column->addItems({qString(name), qString(name + "_se")});
    for (const char* name : {"r2", "p_fit", "terms"}) {
        if (std::ranges::count(m_result->table.columns, name, &Column::name) > 0 && m_column->findText(name) < 0)
            m_column->addItem(name);
    }
    addControl(m_column);

    connect(m_column, &QComboBox::currentIndexChanged, this, &MapView::draw);
    connect(this, &PlotWidget::clicked, this, [this](QPointF point) {
        if (const std::optional<std::int64_t> curve = m_maps.curveAt(qRound(point.y()), qRound(point.x())))
            choose(*curve);
    });
    m_curve = static_cast<std::int64_t>(m_result->table.rowCount() / 2);
    draw();
}

void MapView::draw()
{
    m_drawing.start([result = m_result, column = m_column->currentText().toStdString()](
                        const std::stop_token& /*stop*/) { return imageOf(*result, column); },
                    [this](const PlotImage& image) {
                        setImage(image);
                        choose(m_curve);
                    },
                    [this](const QString& message) { setToolTip(message); });
}

void MapView::choose(std::int64_t curve)
{
    const auto [row, column] = m_maps.pixelOf(curve);
    setMarkers({QPointF(column, row)});
    if (std::exchange(m_curve, curve) != curve)
        Q_EMIT curveChosen();
}

} // namespace warpfit::ui
