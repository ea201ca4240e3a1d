#include "ui/localize/spot_plots.h"

#include "core/analyses/localize/localize_views.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QComboBox>

namespace warpfit::ui {
namespace {

constexpr double nmPerUm = 1000;

} // namespace

SpotPlots::SpotPlots(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_choice(new QComboBox), m_image(new PlotWidget), m_chart(new PlotWidget)
{
    const Json& field = m_result->summary.at("result").at("field_nm");
    m_fieldUm = {0, 0, field.at(0).get<double>() / nmPerUm, field.at(1).get<double>() / nmPerUm};
    m_choice->setObjectName("plotChoice");
    m_choice->setAccessibleName(tr("Plot to show"));
    m_choice->addItem(tr("Super-resolved image"));
    for (const localize::Distribution& distribution : localize::distributionsOf(*m_result))
        m_choice->addItem(qString(distribution.label), qString(distribution.column));

    auto* column = new QVBoxLayout(this);
    column->addWidget(m_image);
    column->addWidget(m_chart);
    m_settled.setSingleShot(true);
    m_settled.setInterval(120);
    connect(m_choice, &QComboBox::currentIndexChanged, this, &SpotPlots::showChoice);
    connect(m_image, &PlotWidget::viewChanged, &m_settled, qOverload<>(&QTimer::start));
    connect(&m_settled, &QTimer::timeout, this, &SpotPlots::renderView);
    m_image->setImage({2, 2, std::vector<float>(4), m_fieldUm, m_fieldUm, tr("µm")});
    showChoice();
}

void SpotPlots::showChoice()
{
    const bool isImage = m_choice->currentIndex() == 0;
    (isImage ? m_image : m_chart)->addControl(m_choice);
    m_image->setVisible(isImage);
    m_chart->setVisible(!isImage);
    if (isImage)
        return;
    const localize::Distribution chosen{m_choice->currentData().toString().toStdString(),
                                        m_choice->currentText().toStdString()};
    m_counting.start([result = m_result,
                      chosen](const std::stop_token& /*stop*/) { return localize::distributionChart(*result, chosen); },
                     [this](const Chart& chart) { m_chart->setChart(chart); }, {});
}

void SpotPlots::renderView()
{
    const QRectF area = m_image->view() & m_fieldUm;
    const double pixelUm = m_image->view().width() / std::max(m_image->viewPixels().width(), 1);
    if (area.isEmpty() || m_image->view() == m_drawnUm)
        return;
    m_drawnUm = m_image->view();
    const auto pixels = [pixelUm](double length) {
        return std::clamp(static_cast<int>(std::ceil(length / pixelUm)), 2, 4096);
    };
    const localize::RenderView view{area.left() * nmPerUm, area.top() * nmPerUm, pixelUm * nmPerUm,
                                    pixels(area.width()), pixels(area.height())};
    m_rendering.start(
        [result = m_result, view](const std::stop_token& stop) { return localize::densityImage(*result, view, stop); },
        [this, view, corner = area.topLeft(), pixelUm](localize::DensityImage image) {
            m_image->setImage({view.width,
                               view.height,
                               std::move(image.spotsPerUm2),
                               {corner, QSizeF(view.width, view.height) * pixelUm},
                               m_fieldUm,
                               tr("µm"),
                               tr("Density (spots/µm²)"),
                               0,
                               image.bright});
        },
        {});
}

} // namespace warpfit::ui
