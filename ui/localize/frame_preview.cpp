#include "ui/localize/frame_preview.h"

#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/settings/named_cameras.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/localize/camera_menu.h"
#include "ui/localize/spot_inspector.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QSlider>
#include <algorithm>

namespace warpfit::ui {

FramePreview::FramePreview()
    : m_plot(new PlotWidget), m_inspector(new SpotInspector), m_slider(new QSlider(Qt::Horizontal)),
      m_caption(makeLabel(tr("Reading…"))), m_problem(makeLabel({}, TextRole::Error)), m_cameras(new CameraMenu)
{
    m_slider->setAccessibleName(tr("Frame"));
    m_slider->setRange(0, 0);
    m_caption->setObjectName("caption");
    m_caption->setWordWrap(false);
    m_plot->addControl(m_cameras);
    m_plot->addControl(m_caption);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_problem, 0, Qt::AlignTop);
    column->addWidget(m_plot, 1);
    column->addWidget(m_slider);
    column->addWidget(m_inspector);
    m_inspector->hide();
    m_problem->hide();
    connect(m_cameras, &CameraMenu::chosen, this, [this](const Node& camera) { Q_EMIT edited("camera", camera); });
    connect(m_plot, &PlotWidget::clicked, this, &FramePreview::inspect);
    connect(m_slider, &QSlider::valueChanged, this, &FramePreview::showFrame);
}

void FramePreview::showJob(const Job& job)
{
    m_opening.start(
        [settings = job.settings](const std::stop_token& stop) {
            std::optional<localize::LocalizeInput> input = localize::previewInput(settings, stop);
            return input ? std::make_shared<const localize::LocalizeInput>(std::move(*input)) : nullptr;
        },
        [this, settings = job.settings](std::shared_ptr<const localize::LocalizeInput> input) {
            m_input = std::move(input);
            if (!m_input) {
                m_reading.cancel();
                showProblem(tr("The input holds spots that are already fitted. They are corrected, filtered, drawn and "
                               "exported "
                               "without being fitted again."),
                            TextRole::Note);
                return;
            }
            m_cameras->setPresentCamera(localize::cameraSectionOf(
                settings, m_input->problem.empty() ? std::optional(m_input->spec.camera) : std::nullopt));
            m_slider->setMaximum(static_cast<int>(std::clamp<std::int64_t>(m_input->images.count - 1, 0, INT_MAX)));
            showFrame();
        },
        [this](const QString& message) { showProblem(message); });
}

void FramePreview::showFrame()
{
    if (!m_input)
        return;
    if (m_input->images.count == 0) {
        showProblem(tr("The input holds no images."));
        return;
    }
    const std::int64_t index = m_input->images.first + m_slider->value();
    m_reading.start(
        [input = m_input, index](const std::stop_token& stop) { return localize::previewImage(*input, index, stop); },
        [this, input = m_input, index](localize::ImagePreview preview) {
            showProblem({});
            showText(m_problem, qString(input->problem));
            const ImageShape shape = input->series.shape();
            const QRectF area(0, 0, shape.width, shape.height);
            m_plot->setImage({shape.width, shape.height, preview.adu, area, area, tr("px"), tr("Signal (ADU)"),
                              preview.darkAdu, preview.brightAdu, Palette::Grey});
            QList<QPointF> rings;
            for (const localize::PreviewSpot& spot : preview.spots) {
                if (!input->isMovie || spot.fit.status == localize::SpotStatus::Ok)
                    rings.emplace_back(spot.x(), spot.y());
            }
            m_plot->setMarkers(rings);
            m_caption->setText((input->isMovie ? tr("Frame %1 (of %2): %3") : tr("Region %1 (of %2): %3"))
                                   .arg(index)
                                   .arg(qString(groupedNumber(shape.count)))
                                   .arg(qString(counted(rings.size(), "spot"))) +
                               (rings.isEmpty() ? QString() : tr("; click one to inspect it")));
            m_shown = std::move(preview);
            m_shownInput = input;
            if (m_inspected)
                inspect(*m_inspected);
        },
        [this](const QString& message) { showProblem(message); });
}

void FramePreview::inspect(QPointF point)
{
    const auto distance = [point](const localize::PreviewSpot& spot) {
        return QLineF(point, {spot.x(), spot.y()}).length();
    };
    const auto nearest = std::ranges::min_element(m_shown.spots, {}, distance);
    const bool isNear =
        nearest != m_shown.spots.end() && distance(*nearest) < std::max(4.0, m_plot->view().width() / 50);
    m_inspected = isNear ? std::optional(point) : std::nullopt;
    if (isNear &&
        attempt([&] { m_inspector->showSpot(localize::closeUpOf(*m_shownInput, m_shown, *nearest)); }).isDone())
        m_inspector->show();
    else
        m_inspector->hide();
}

void FramePreview::showProblem(const QString& message, TextRole role)
{
    if (!message.isEmpty())
        m_inspector->hide();
    setRole(m_problem, role);
    showText(m_problem, message);
    m_plot->setVisible(message.isEmpty());
    m_slider->setVisible(m_input && m_slider->maximum() > 0);
}

} // namespace warpfit::ui
