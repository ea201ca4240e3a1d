#include "ui/xpcs/map_panel.h"

#include "ui/common/widgets.h"

#include <QGridLayout>
#include <QLabel>
#include <algorithm>
#include <cmath>

namespace warpfit::ui {
namespace {

std::array<double, 2> bulkOf(Numbers values)
{
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty())
        return {0, 1};
    const auto at = [&values](std::size_t index) {
        std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(index));
        return values[index];
    };
    return {at(values.size() / 100), at(values.size() - 1 - values.size() / 100)};
}

} // namespace

PlotImage imageOf(const xpcs::MapPair& maps, MapKind kind)
{
    Numbers values = kind == MapKind::Model ? maps.model.cells : maps.data.cells;
    if (kind == MapKind::Residual)
        std::ranges::transform(values, maps.model.cells, values.begin(), std::minus());
    const auto [low, high] = bulkOf(kind == MapKind::Model ? maps.data.cells : values);
    const double reach = std::max(-low, high);
    const int side = maps.data.side();
    const double length = side * maps.data.framesPerCell * maps.dt;
    const QRectF area(-maps.dt / 2, -maps.dt / 2, length, length);
    return {.width = side,
            .height = side,
            .values = {values.begin(), values.end()},
            .area = area,
            .whole = area,
            .lengthUnit = "s",
            .low = kind == MapKind::Residual ? -reach : low,
            .high = kind == MapKind::Residual ? reach : high,
            .palette = kind == MapKind::Residual ? Palette::Diverging : Palette::Even,
            .axisNames = {"t1", "t2"},
            .isUpright = true};
}

PlotImage detectorImage(const Numbers& values, int width, int height, const QString& valueLabel)
{
    const auto [low, high] = bulkOf(values);
    const QRectF area(-0.5, -0.5, width, height);
    return {.width = width,
            .height = height,
            .values = {values.begin(), values.end()},
            .area = area,
            .whole = area,
            .lengthUnit = "px",
            .valueLabel = valueLabel,
            .low = low,
            .high = high > low ? high : low + 1,
            .palette = Palette::Even};
}

MapPanel::MapPanel(QString modelName)
    : m_modelName(std::move(modelName)), m_images{new PlotWidget, new PlotWidget, new PlotWidget},
      m_cuts(new PlotWidget), m_grid(new QGridLayout(this))
{
    m_grid->setContentsMargins({});
    const std::array names{tr("Data"), m_modelName, tr("Residual"), tr("Cuts")};
    for (int i = 0; PlotWidget * plot : {m_images[0], m_images[1], m_images[2], m_cuts}) {
        plot->setObjectName(QString("map%1").arg(i));
        QLabel* name = makeLabel(names.at(i), TextRole::Heading);
        name->setWordWrap(false);
        plot->addControl(name);
        m_grid->addWidget(plot, i / 2, i % 2);
        m_grid->setColumnStretch(i++ % 2, 1);
    }
    m_images[0]->zoomWith(*m_images[1]);
    m_images[0]->zoomWith(*m_images[2]);
    m_images[1]->zoomWith(*m_images[2]);
}

void MapPanel::showMaps(const xpcs::MapPair& maps)
{
    for (const MapKind kind : {MapKind::Data, MapKind::Model, MapKind::Residual}) {
        PlotWidget& plot = *m_images.at(static_cast<std::size_t>(kind));
        plot.setVisible(kind == MapKind::Data || !maps.model.cells.empty());
        if (!plot.isHidden())
            plot.setImage(imageOf(maps, kind));
    }
    if (maps.model.cells.empty())
        m_grid->addWidget(m_cuts, 0, 1);
    m_cuts->setChart(xpcs::cutsChart(maps));
}

} // namespace warpfit::ui
