#include "ui/benchmark/report_export.h"

#include "core/base/text.h"
#include "core/benchmark/overlay.h"
#include "core/benchmark/report.h"
#include "core/io/files/pending_file.h"
#include "ui/common/widgets.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgRenderer>
#include <QTextDocument>
#include <QUrl>

namespace warpfit::ui {
namespace {

QByteArray pdfOf(const Measurements& measurements)
{
    // Qt's rich text has no SVG, so the charts go in as images.
    QTextDocument document;
    int charts = 0;
    const std::string html = benchmarkHtml(measurements, [&](const Chart& chart) {
        QSvgRenderer svg(QByteArray::fromStdString(svgChart(chart)));
        QImage image(svg.defaultSize() * 3, QImage::Format_RGB32);
        image.fill(Qt::white);
        QPainter painter(&image);
        svg.render(&painter);
        painter.end();
        const std::string name = concat("chart", ++charts);
        document.addResource(QTextDocument::ImageResource, QUrl(qString(name)), image);
        return concat("<img src='", name, "' width='460' height='", 460 * image.height() / image.width(), "'>");
    });
    document.setHtml(qString(html));

    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&bytes);
    pdf.setTitle(document.metaInformation(QTextDocument::DocumentTitle));
    pdf.setPageLayout({QPageSize(QPageSize::A4), QPageLayout::Landscape, {12, 12, 12, 12}, QPageLayout::Millimeter});
    document.setPageSize(pdf.pageLayout().paintRectPixels(96).size());
    document.print(&pdf);
    return bytes.data();
}

} // namespace

void exportReport(const Measurements& own, const Measurements& others, const std::filesystem::path& path)
{
    const bool asPdf = qString(path.extension().string()).toLower() == ".pdf";
    const Measurements measurements = overlaid(own, others);
    const std::string stem = std::filesystem::path(path).replace_extension();
    writeTextFile(stem + "-timings.csv", benchmarkCsv(own));
    writeTextFile(stem + "-timings.json", jsonText(benchmarkJson(own)));
    writeTextFile(path, asPdf ? pdfOf(measurements).toStdString() : benchmarkHtml(measurements));
}

} // namespace warpfit::ui
