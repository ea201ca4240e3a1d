#include "ui/localize/section_view.h"

#include "core/analyses/localize/output/cross_section.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include "ui/common/widgets.h"
#include "ui/localize/spot_image.h"

#include <QBoxLayout>
#include <QSpinBox>

namespace warpfit::ui {
namespace {

struct Section {
    std::size_t spots = 0;
    Chart profile;
    PlotImage side;
};

PlotImage sideView(const Table& section, double lengthNm, const std::stop_token& stop)
{
    constexpr double pixels = 500;
    const Numbers z = TableRows(section).numbers("z_nm");
    const double lowNm = std::fmin(quantile(z, 0.005), 0) - 50;
    const double heightNm = std::fmax(quantile(z, 0.995), 0) + 50 - lowNm;
    const double pixelNm = std::max(lengthNm, heightNm) / pixels;
    const auto pixelsIn = [pixelNm](double nm) { return std::max(static_cast<int>(std::ceil(nm / pixelNm)), 2); };
    const localize::RenderView view{0, lowNm, pixelNm, pixelsIn(lengthNm), pixelsIn(heightNm)};
    ColouredImage image = localize::colouredSpots(TableRows(section), view, {}, stop);
    const QRectF area(0, lowNm / nmPerUm, view.width * pixelNm / nmPerUm, view.height * pixelNm / nmPerUm);
    return {.width = image.width,
            .height = image.height,
            .values = std::move(image.values),
            .area = area,
            .whole = area,
            .lengthUnit = SectionView::tr("µm"),
            .valueLabel = SectionView::tr("Spots/µm²"),
            .high = image.high,
            .axisNames = {SectionView::tr("Along the line"), "z"},
            .isUpright = true,
            .hasScaleBar = true};
}

} // namespace

SectionView::SectionView(std::shared_ptr<const Result> result, SpotImage* image, bool hasDepth)
    : m_result(std::move(result)), m_image(image), m_thickness(new QSpinBox), m_caption(makeLabel({}, TextRole::Muted)),
      m_profile(new PlotWidget)
{
    m_thickness->setObjectName("thickness");
    m_thickness->setAccessibleName(tr("Thickness of the strip along the line"));
    m_thickness->setRange(1, 1'000'000);
    m_thickness->setSingleStep(50);
    m_thickness->setValue(200);
    m_thickness->setPrefix(tr("Strip of "));
    m_thickness->setSuffix(tr(" nm"));
    m_caption->setObjectName("sectionCaption");
    m_profile->setObjectName("profile");
    m_profile->makeCompact();
    auto* plots = new QHBoxLayout;
    plots->addWidget(m_profile, 2);
    if (hasDepth) {
        m_side = new PlotWidget;
        m_side->setObjectName("sideView");
        m_side->makeCompact();
        plots->addWidget(m_side, 3);
    }
    auto* bar = new QHBoxLayout;
    bar->addWidget(m_thickness);
    bar->addWidget(m_caption, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(bar);
    column->addLayout(plots, 1);
    connect(m_thickness, &QSpinBox::valueChanged, this, &SectionView::redraw);
    connect(image, &PlotWidget::rulerDrawn, this, &SectionView::setLine);
}

void SectionView::setFilter(localize::SpotFilter filter)
{
    m_filter = std::move(filter);
    redraw();
}

void SectionView::setLine(QLineF line)
{
    m_lineUm = line;
    redraw();
}

void SectionView::redraw()
{
    m_image->setRuler(m_lineUm, m_thickness->value() / nmPerUm);
    m_cutting.cancel();
    for (PlotWidget* plot : findChildren<PlotWidget*>())
        plot->setEnabled(!m_lineUm.isNull());
    if (m_lineUm.isNull()) {
        m_caption->setText(tr("Drag a line over the image."));
        return;
    }
    const localize::Strip strip{{m_lineUm.x1() * nmPerUm, m_lineUm.y1() * nmPerUm},
                                {m_lineUm.x2() * nmPerUm, m_lineUm.y2() * nmPerUm},
                                1.0 * m_thickness->value()};
    m_cutting.start(
        [result = m_result, filter = m_filter, strip, hasDepth = m_side != nullptr](const std::stop_token& stop) {
            const Integers rows = localize::passingRows(result->table, filter, true);
            const Table spots = localize::crossSection(TableRows(result->table, &rows), strip);
            return Section{spots.rowCount(), localize::profileChart(spots, strip.lengthNm()),
                           hasDepth ? sideView(spots, strip.lengthNm(), stop) : PlotImage()};
        },
        [this, strip](const Section& section) {
            m_caption->setText(tr("%1 along %2 nm")
                                   .arg(qString(counted(static_cast<std::int64_t>(section.spots), "spot")),
                                        qString(roundedNumber(strip.lengthNm(), 4))));
            m_profile->setChart(section.profile);
            m_profile->resetView();
            if (m_side)
                m_side->setImage(section.side);
        },
        {});
}

} // namespace warpfit::ui
