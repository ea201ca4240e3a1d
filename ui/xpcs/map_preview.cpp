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
    : m_bins(new BinPicker), m_panel(new MapPanel(tr("Model at the starts"))),
      m_status(makeLabel(tr("Reading…"), TextRole::Muted))
{
    auto* select = new QPushButton(tr("Select Frames"));
    select->setCheckable(true);
    select->setToolTip(tr("Then drag across the data. Ctrl and a drag do the same."));
    auto* row = new QHBoxLayout;
    row->addWidget(m_status, 1, Qt::AlignTop);
    row->addWidget(select, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->addLayout(row);
    column->addWidget(m_bins);
    column->addWidget(m_panel, 1);
    m_bins->hide();
    m_panel->hide();

    m_panel->dataPlot().allowSelecting(select);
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
    const auto done = [this](const xpcs::Preview& preview) {
        m_selection = preview.selection;
        const xpcs::Experiment& experiment = m_selection.experiment;
        setRole(m_status, m_selection.warnings.empty() ? TextRole::Muted : TextRole::Warning);
        m_status->setText(tr("%1 of frames %2 to %3, %4 s apart. %5")
                              .arg(qString(counted(std::ssize(experiment.bins), "map")),
                                   QString::number(m_selection.firstFrame + 1),
                                   QString::number(m_selection.firstFrame + experiment.frames),
                                   qString(roundedNumber(experiment.dt, 4)), qString(join(m_selection.warnings, " "))));
        m_bins->showBins(preview);
        m_bins->show();
        m_panel->showMaps(preview.maps);
        m_panel->show();
    };
    m_reading.start(
        [settings = *m_settings, wanted = m_wanted](const std::stop_token& stop) {
            return xpcs::previewOf(xpcs::xpcsSpecOf(settings), wanted, stop);
        },
        done,
        [this](const QString& message) {
            setRole(m_status, TextRole::Error);
            m_status->setText(message);
            m_panel->hide();
        });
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
