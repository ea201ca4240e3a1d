#include "ui/localize/calibration_plots.h"

#include "core/analyses/localize/input/psf_file.h"
#include "core/analyses/localize/output/localize_views.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/math/statistics.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QComboBox>
#include <QPushButton>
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

/// A button that asks for a movie, and fits it with a file of the calibration.
QWidget* fittingButton(const ShownResult& shown, const QString& text, localize::PsfModel model, const char* file)
{
    auto* button = new QPushButton(text);
    button->setObjectName(qString(std::string(localize::nameOf(model))));
    QObject::connect(button, &QPushButton::clicked, button, [=] {
        askWhatToOpen(button, PlotWidget::tr("Fit a Movie"), {}, [=](const QStringList& names) {
            std::vector<std::filesystem::path> movies;
            for (const QString& name : names)
                movies.emplace_back(name.toStdString());
            shown.runNewJob({localize::jobInDepth(shown.result->job, movies, model, shown.file.parent_path() / file),
                             movies.front().stem().string(), movies.front().parent_path()});
        });
    });
    return button;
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
        auto* bar = new QHBoxLayout;
        column->addLayout(bar);
        if (std::error_code ignored;
            std::filesystem::exists(shown.file.parent_path() / localize::psfFileName, ignored)) {
            bar->addWidget(fittingButton(shown, PlotWidget::tr("Fit a Movie with the Measured PSF…"),
                                         localize::PsfModel::Spline, localize::psfFileName));
        }
        bar->addWidget(fittingButton(shown, PlotWidget::tr("Fit a Movie with These Widths…"),
                                     localize::PsfModel::Astigmatic, localize::astigmatismFileName));
        bar->addStretch();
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
