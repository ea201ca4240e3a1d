#include "ui/xpcs/map_preview.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/xpcs/bin_picker.h"
#include "ui/xpcs/map_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <algorithm>
#include <cmath>

namespace warpfit::ui {

MapPreview::MapPreview()
    : m_bins(new BinPicker), m_panel(new MapPanel(tr("Model at the starts"))), m_chart(new PlotWidget),
      m_frames(new QWidget), m_detector{new PlotWidget, new PlotWidget},
      m_status(makeLabel(tr("Reading…"), TextRole::Muted)), m_select(new QPushButton(tr("Select Frames")))
{
    m_select->setCheckable(true);
    m_select->setToolTip(tr("Then drag across the data. Ctrl and a drag do the same."));
    m_chart->setObjectName("multiTau");
    auto* images = new QHBoxLayout(m_frames);
    images->setContentsMargins({});
    for (const auto& [plot, name, title] :
         {std::tuple{m_detector[0], "meanFrame", tr("Mean frame")}, {m_detector[1], "qmapImage", tr("Q-map")}}) {
        QLabel* heading = makeLabel(title, TextRole::Heading);
        heading->setWordWrap(false);
        plot->setObjectName(name);
        plot->addControl(heading);
        images->addWidget(plot, 1);
    }
    m_detector[0]->zoomWith(*m_detector[1]);
    auto* row = new QHBoxLayout;
    row->addWidget(m_status, 1, Qt::AlignTop);
    row->addWidget(m_select, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->addLayout(row);
    column->addWidget(m_bins);
    for (QWidget* view : std::initializer_list<QWidget*>{m_panel, m_chart, m_frames})
        column->addWidget(view, 1);
    m_bins->hide();
    showOnly(nullptr);

    m_panel->dataPlot().allowSelecting(m_select);
    connect(&m_panel->dataPlot(), &PlotWidget::rangeSelected, this, &MapPreview::selectTimes);
    connect(m_bins, &BinPicker::edited, this, &JobPreview::edited);
    connect(m_bins, &BinPicker::chosen, this, [this](int map) {
        m_wanted = map;
        read();
    });
}

void MapPreview::showJob(const Job& job)
{
    m_settings = job.settings;
    read();
}

void MapPreview::read()
{
    if (!m_settings)
        return;
    using Preview = std::variant<xpcs::MapsPreview, xpcs::FramesPreview>;
    m_reading.start(
        [settings = *m_settings, wanted = m_wanted](const std::stop_token& stop) -> Preview {
            const xpcs::XpcsSpec spec = xpcs::xpcsSpecOf(settings);
            if (spec.correlation)
                return xpcs::previewFrames(spec, *spec.correlation, stop);
            return xpcs::previewMaps(spec, wanted, stop);
        },
        [this](const Preview& preview) {
            if (const auto* maps = std::get_if<xpcs::MapsPreview>(&preview))
                showMaps(*maps);
            else
                showFrames(std::get<xpcs::FramesPreview>(preview));
        },
        [this](const QString& message) {
            setRole(m_status, TextRole::Error);
            m_status->setText(message);
            showOnly(nullptr);
        });
}

void MapPreview::showMaps(const xpcs::MapsPreview& preview)
{
    m_selection = preview.selection;
    const xpcs::Experiment& experiment = m_selection.experiment;
    const QString dt = qString(roundedNumber(experiment.dt, 4));
    m_bins->showBins(preview);
    m_bins->show();
    if (const auto* maps = std::get_if<xpcs::MapPair>(&preview.content)) {
        showStatus(tr("%1 of frames %2 to %3, %4 s apart.")
                       .arg(qString(counted(std::ssize(experiment.bins), "map")),
                            QString::number(m_selection.firstFrame + 1),
                            QString::number(m_selection.firstFrame + experiment.frames), dt),
                   m_selection.warnings);
        m_panel->showMaps(*maps);
        showOnly(m_panel);
        return;
    }
    showStatus(tr("The multi-tau g2 of %1, from frames %2 s apart.")
                   .arg(qString(counted(std::ssize(experiment.bins), "bin")), dt),
               m_selection.warnings);
    m_chart->setChart(std::get<Chart>(preview.content));
    showOnly(m_chart);
}

void MapPreview::showFrames(const xpcs::FramesPreview& preview)
{
    showStatus(qString(preview.description), preview.warnings);
    m_detector[0]->setImage(detectorImage(preview.logMean, preview.width, preview.height, tr("log10 of the mean")));
    m_detector[1]->setImage(detectorImage(preview.bins, preview.width, preview.height, tr("Bin")));
    m_bins->hide();
    showOnly(m_frames);
}

void MapPreview::showStatus(const QString& text, const std::vector<std::string>& warnings)
{
    setRole(m_status, warnings.empty() ? TextRole::Muted : TextRole::Warning);
    m_status->setText(text + ' ' + qString(join(warnings, " ")));
}

void MapPreview::showOnly(QWidget* wanted)
{
    for (QWidget* view : std::initializer_list<QWidget*>{m_panel, m_chart, m_frames})
        view->setVisible(view == wanted);
    m_select->setVisible(wanted == m_panel);
}

void MapPreview::selectTimes(double from, double to)
{
    const auto frameAt = [this](double time) {
        const xpcs::Experiment& experiment = m_selection.experiment;
        return Node::plain(concat(m_selection.firstFrame + 1 +
                                  std::lround(std::clamp(time / experiment.dt, 0.0, experiment.frames - 1.0))));
    };
    Q_EMIT edited("frames", Node::list({frameAt(from), frameAt(to)}));
}

} // namespace warpfit::ui
