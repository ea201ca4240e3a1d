#include "ui/localize/spot_image.h"

#include "core/analyses/localize/output/localize_summary.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QSlider>
#include <algorithm>
#include <cmath>

namespace warpfit::ui {

SpotImage::SpotImage(std::shared_ptr<const Result> result, localize::SpotFilter filter)
    : m_result(std::move(result)), m_filter(std::move(filter)), m_colouring(new QComboBox),
      m_brightness(new QSlider(Qt::Horizontal))
{
    const auto acquisition = localize::Acquisition::of(m_result->summary.at("result"), m_result->table);
    m_fieldUm = {0, 0, acquisition.fieldNm[0] / nmPerUm, acquisition.fieldNm[1] / nmPerUm};
    m_colouring->setObjectName("colouring");
    m_colouring->setAccessibleName(tr("What the colours show"));
    if (acquisition.hasDepth())
        m_colouring->addItem(tr("Colour by z"), static_cast<int>(localize::Colouring::Depth));
    m_colouring->addItem(tr("Colour by density"), static_cast<int>(localize::Colouring::Density));
    m_colouring->addItem(tr("Colour by frame"), static_cast<int>(localize::Colouring::Frame));
    m_brightness->setObjectName("brightness");
    m_brightness->setAccessibleName(tr("Brightness"));
    m_brightness->setRange(-20, 20);
    m_brightness->setFixedWidth(90);
    QLabel* label = makeLabel(tr("Brightness"), TextRole::Muted);
    label->setWordWrap(false);
    addControl(m_colouring);
    addControl(label);
    addControl(m_brightness);

    m_soon.setSingleShot(true);
    m_soon.setInterval(80);
    const auto redrawSoon = [this] {
        if (!m_soon.isActive())
            m_soon.start();
    };
    connect(m_colouring, &QComboBox::currentIndexChanged, this, redrawSoon);
    connect(m_brightness, &QSlider::valueChanged, this, redrawSoon);
    connect(this, &PlotWidget::viewChanged, this, [this] {
        if (view() != m_drawnUm)
            m_soon.start();
    });
    connect(&m_soon, &QTimer::timeout, this, &SpotImage::redraw);
    setImage({.width = 2,
              .height = 2,
              .values = std::vector<float>(4),
              .area = m_fieldUm,
              .whole = m_fieldUm,
              .lengthUnit = tr("µm"),
              .hasScaleBar = true});
    m_soon.start();
}

void SpotImage::setFilter(localize::SpotFilter filter)
{
    m_filter = std::move(filter);
    if (!m_soon.isActive())
        m_soon.start();
}

localize::Look SpotImage::look() const
{
    return {static_cast<localize::Colouring>(m_colouring->currentData().toInt()),
            std::pow(2, m_brightness->value() / 5.0)};
}

localize::RenderView SpotImage::renderView(double detail) const
{
    const QRectF area = view().intersects(m_fieldUm) ? view() & m_fieldUm : view();
    const double pixelUm = view().width() / std::max(viewPixels().width(), 1) / detail;
    const auto pixels = [pixelUm](double length) {
        return static_cast<int>(std::clamp(std::ceil(length / pixelUm), 2.0, 8192.0));
    };
    return {area.left() * nmPerUm, area.top() * nmPerUm, pixelUm * nmPerUm, pixels(area.width()),
            pixels(area.height())};
}

void SpotImage::redraw()
{
    m_drawnUm = view();
    const localize::RenderView part = renderView(1);
    m_rendering.start(
        [result = m_result, filter = m_filter, part, chosen = look()](const std::stop_token& stop) {
            const Integers rows = localize::passingRows(result->table, filter, true);
            return std::pair(localize::colouredSpots(TableRows(result->table, &rows), part, chosen, stop),
                             std::ssize(rows));
        },
        [this, part](std::pair<ColouredImage, std::ptrdiff_t> done) {
            ColouredImage& image = done.first;
            setImage({.width = image.width,
                      .height = image.height,
                      .values = std::move(image.values),
                      .area = {QPointF(part.leftNm, part.topNm) / nmPerUm,
                               QSizeF(part.width, part.height) * part.pixelNm / nmPerUm},
                      .whole = m_fieldUm,
                      .lengthUnit = tr("µm"),
                      .valueLabel = qString(image.valueLabel),
                      .low = image.low,
                      .high = image.high,
                      .palette = image.palette,
                      .brightness = std::move(image.brightness),
                      .hasScaleBar = true});
            Q_EMIT drawn(done.second);
        },
        {});
}

} // namespace warpfit::ui
