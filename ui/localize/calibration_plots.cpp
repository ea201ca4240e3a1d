#include "ui/localize/calibration_plots.h"

#include "core/analyses/localize/output/localize_views.h"
#include "core/math/statistics.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QComboBox>
#include <QVBoxLayout>

namespace warpfit::ui {
namespace {

PlotImage imageOf(const Array& map, const QString& name)
{
    const auto height = static_cast<int>(map.shape.at(0));
    const auto width = static_cast<int>(map.shape.at(1));
    const QRectF area(0, 0, width, height);
    return {width,
            height,
            {map.values.begin(), map.values.end()},
            area,
            area,
            PlotWidget::tr("px"),
            QString("%1 (%2)").arg(name, qString(map.unit)),
            quantile(map.values, 0.002),
            quantile(map.values, 0.998),
            Palette::Even};
}

} // namespace

QWidget* makeCalibrationPlots(const ShownResult& shown)
{
    auto page = std::make_unique<QWidget>();
    auto* column = new QVBoxLayout(page.get());
    auto* chart = new PlotWidget;
    chart->setObjectName("chart");
    column->addWidget(chart, 1);
    const std::shared_ptr<const Result>& result = shown.result;
    if (result->summary.at("result").at("kind") == "z_calibration") {
        chart->setChart(localize::defocusChart(*result));
        return page.release();
    }
    chart->setChart(localize::photonTransferChart(*result));
    chart->setVisible(result->table.rowCount() > 1);
    auto* image = new PlotWidget;
    column->insertWidget(0, image, 2);
    auto* choice = new QComboBox;
    image->addControl(choice);
    choice->setObjectName("mapChoice");
    choice->setAccessibleName(PlotWidget::tr("Map to show"));
    QObject::connect(choice, &QComboBox::currentIndexChanged, image, [=] {
        image->setImage(
            imageOf(result->arrays.at(choice->currentData().toString().toStdString()), choice->currentText()));
    });
    for (const auto& [key, name] : {std::pair("offset_adu", PlotWidget::tr("Offset")),
                                    {"variance_adu2", PlotWidget::tr("Dark variance")},
                                    {"adu_per_electron", PlotWidget::tr("Gain")}}) {
        if (result->arrays.contains(key) && result->arrays.at(key).shape.size() == 2)
            choice->addItem(name, key);
    }
    return page.release();
}

} // namespace warpfit::ui
