#include "ui/localize/frame_preview.h"

#include "core/analyses/localize/localize_views.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QSlider>

namespace warpfit::ui {

FramePreview::FramePreview()
    : m_plot(new PlotWidget), m_slider(new QSlider(Qt::Horizontal)), m_caption(makeLabel(tr("Reading…"))),
      m_problem(makeLabel({}, TextRole::Error))
{
    m_slider->setAccessibleName(tr("Frame"));
    m_slider->setRange(0, 0);
    m_caption->setObjectName("caption");
    m_caption->setWordWrap(false);
    m_plot->addControl(m_caption);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_problem, 0, Qt::AlignTop);
    column->addWidget(m_plot, 1);
    column->addWidget(m_slider);
    m_problem->hide();
    connect(m_slider, &QSlider::valueChanged, this, &FramePreview::showFrame);
}

void FramePreview::showJob(const Job& job)
{
    m_opening.start(
        [settings = job.settings](const std::stop_token& /*stop*/) {
            return std::make_shared<const localize::LocalizeInput>(localize::openInput(settings));
        },
        [this](std::shared_ptr<const localize::LocalizeInput> input) {
            m_input = std::move(input);
            m_slider->setMaximum(static_cast<int>(std::clamp<std::int64_t>(m_input->images.count - 1, 0, INT_MAX)));
            showFrame();
        },
        [this](const QString& message) { showProblem(message); });
}

void FramePreview::showFrame()
{
    if (m_input->images.count == 0) {
        showProblem(tr("The input holds no images."));
        return;
    }
    const std::int64_t index = m_input->images.first + m_slider->value();
    m_reading.start(
        [input = m_input, index](const std::stop_token& stop) { return localize::previewImage(*input, index, stop); },
        [this, input = m_input, index](localize::ImagePreview preview) {
            showProblem({});
            const ImageShape shape = input->series.shape();
            const QRectF area(0, 0, shape.width, shape.height);
            m_plot->setImage({shape.width, shape.height, std::move(preview.adu), area, area, tr("px"),
                              tr("Signal (ADU)"), preview.darkAdu, preview.brightAdu, PlotImage::Palette::Grey});
            QList<QPointF> rings;
            for (const auto& [x, y] : preview.spots)
                rings.emplace_back(x, y);
            m_plot->setMarkers(rings);
            m_caption->setText((input->isMovie ? tr("Frame %1 (of %2): %3") : tr("Region %1 (of %2): %3"))
                                   .arg(index)
                                   .arg(qString(groupedNumber(shape.count)))
                                   .arg(qString(counted(rings.size(), "spot"))));
        },
        [this](const QString& message) { showProblem(message); });
}

void FramePreview::showProblem(const QString& message)
{
    showText(m_problem, message);
    m_plot->setVisible(message.isEmpty());
    m_slider->setVisible(m_slider->maximum() > 0);
}

} // namespace warpfit::ui
