// The part of PlotWidget that takes a plot out of the window.

#include "core/base/text.h"
#include "core/io/data/csv_writer.h"
#include "core/job/run_job.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"
#include "ui/tables/table_page.h"

#include <QBuffer>
#include <QPicture>
#include <QSvgGenerator>
#include <cmath>
#include <qcustomplot.h>

namespace warpfit::ui {
namespace {

constexpr double screenDpi = 96;
constexpr int usualDpi = 288;

/// In the screen's pixels.
QSize exportSize(const QCustomPlot& plot)
{
    const auto pixels = [](const char* key, int onScreen) {
        const double mm = QSettings().value(key).toDouble();
        return mm > 0 ? static_cast<int>(std::lround(mm / 25.4 * screenDpi)) : onScreen;
    };
    return {pixels("export/width", plot.width()), pixels("export/height", plot.height())};
}

bool saveSvg(QCustomPlot& plot, const QString& path, QSize size)
{
    QFile file(path);
    QSvgGenerator svg;
    svg.setOutputDevice(&file);
    svg.setSize(size);
    svg.setViewBox(QRect({}, size));
    svg.setResolution(plot.logicalDpiX());
    QCPPainter painter;
    if (!painter.begin(&svg))
        return false;
    painter.setModes(QCPPainter::pmVectorized | QCPPainter::pmNoCaching);
    plot.toPainter(&painter, size.width(), size.height());
    return painter.end() && file.flush() && file.error() == QFile::NoError;
}

QImage imageOf(const QPicture& drawing, QSize size, double dpi)
{
    QImage image(size * dpi / screenDpi, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.scale(dpi / screenDpi, dpi / screenDpi);
    painter.drawPicture(0, 0, drawing);
    painter.end();
    image.setDotsPerMeterX(static_cast<int>(std::lround(dpi / 0.0254)));
    image.setDotsPerMeterY(image.dotsPerMeterX());
    return image;
}

/// Qt does not say when the disk fills under a PDF.
bool endsAsPdf(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) && file.seek(std::max<qint64>(file.size() - 16, 0)) &&
           file.readAll().contains("%%EOF");
}

} // namespace

Table PlotWidget::data() const
{
    if (!m_map)
        return m_chart.table();
    QCPColorMapData& cells = *m_map->data();
    std::array<Numbers, 3> values;
    for (int y = 0; y < cells.valueSize(); ++y) {
        for (int x = 0; x < cells.keySize(); ++x) {
            cells.cellToCoord(x, y, &values[0].emplace_back(), &values[1].emplace_back());
            values[2].push_back(cells.cell(x, y));
        }
    }
    const auto name = [](const QCPAxis* axis) {
        return axis->label().isEmpty() ? "value" : axis->label().simplified().toStdString();
    };
    return {{{name(m_plot->xAxis), "", values[0]},
             {name(m_plot->yAxis), "", values[1]},
             {name(m_colourBar->axis()), "", values[2]}}};
}

void PlotWidget::showData()
{
    auto* dialog = new QDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("The Plot's Data"));
    dialog->resize(640, 480);
    (new QVBoxLayout(dialog))->addWidget(new TablePage(std::make_shared<const Result>(Result{.table = data()}), {}));
    dialog->show();
}

void PlotWidget::askExportSize()
{
    auto* dialog = new QDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Size of Exported Plots"));
    auto* form = new QFormLayout(dialog);
    for (const auto& [key, label] : {std::pair{"export/width", tr("Width (mm)")},
                                     {"export/height", tr("Height (mm)")},
                                     {"export/dpi", tr("Resolution of a PNG (dpi)")}}) {
        const bool isLength = std::string_view(key) != "export/dpi";
        auto* number = new QSpinBox;
        number->setObjectName(key);
        number->setAccessibleName(label);
        number->setRange(isLength ? 0 : 48, isLength ? 400 : 1200);
        number->setSpecialValueText(isLength ? tr("as on the screen") : QString());
        number->setValue(QSettings().value(key, isLength ? 0 : usualDpi).toInt());
        connect(number, &QSpinBox::valueChanged, dialog, [key](int value) { QSettings().setValue(key, value); });
        form->addRow(label, number);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    dialog->open();
}

void PlotWidget::onWhite(const std::function<void()>& draw)
{
    const QScopeGuard back([this] { restyle(isDarkTheme()); });
    restyle(false);
    draw();
}

void PlotWidget::copyImage()
{
    const QSize size = exportSize(*m_plot);
    onWhite([&] { QGuiApplication::clipboard()->setPixmap(m_plot->toPixmap(size.width(), size.height(), 2)); });
}

void PlotWidget::exportContent()
{
    askWhereToSave(
        this, tr("Export Plot"), "plot.png",
        {tr("PNG image (*.png)"), tr("SVG drawing (*.svg)"), tr("PDF document (*.pdf)"), tr("The plot's data (*.csv)")},
        [this](const std::filesystem::path& path) {
            const auto fail = [this](const QString& message) { showError(this, tr("Export Plot"), message); };
            std::function<void()> rest;
            if (const Outcome outcome = attempt([&] { rest = beginSaving(path); }); !outcome.isDone()) {
                fail(qString(outcome.message));
                return;
            }
            m_exports.emplace_back().start(
                [rest, path](const std::stop_token& /*stop*/) {
                    rest();
                    return path;
                },
                [this](const std::filesystem::path& saved) { announceSaved(this, saved); }, fail);
        });
}

std::function<void()> PlotWidget::beginSaving(const std::filesystem::path& path)
{
    const QString ending = qString(path.extension().string()).toLower();
    if (ending == ".csv")
        return [path, table = std::make_shared<const Table>(data())] { exportCsv(path, TableRows(*table)); };
    if (ending != ".png" && ending != ".svg" && ending != ".pdf")
        throw OutputError(
            concat(path.string(), ": the name must end in .png, .svg, .pdf or .csv, which says what to write."));
    const auto file = std::make_shared<PendingFile>(path);
    const QString draft = qString(file->path().string());
    const QSize size = exportSize(*m_plot);
    const double dpi = QSettings().value("export/dpi", usualDpi).toDouble();
    const auto drawing = std::make_shared<QPicture>();
    onWhite([&] {
        if (ending == ".png") {
            QCPPainter painter(drawing.get());
            painter.setModes(QCPPainter::pmNoCaching | QCPPainter::pmNonCosmetic);
            m_plot->toPainter(&painter, size.width(), size.height());
        } else if (ending == ".svg" ? !saveSvg(*m_plot, draft, size)
                                    : !m_plot->savePdf(draft, size.width(), size.height()) || !endsAsPdf(draft)) {
            throw file->error();
        }
    });
    return [file, drawing, size, dpi] {
        if (!drawing->isNull()) {
            QBuffer png; // Qt's encoder leaks when a file refuses its bytes
            if (!imageOf(*drawing, size, dpi).save(&png, "png"))
                throw file->error();
            file->append({png.data().constData(), static_cast<std::size_t>(png.size())});
        }
        file->publish();
    };
}

} // namespace warpfit::ui
