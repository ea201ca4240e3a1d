#include "core/io/charts/figure.h"

#include "core/base/text.h"

#include <cairo-pdf.h>
#include <cmath>
#include <memory>

namespace warpfit {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

/// Lengths are in points, of which the image's longer side has these.
constexpr double longerSide = 400;
constexpr double textSize = 12;
constexpr double margin = 12;
constexpr double minSide = 130; ///< that has room for the bars
constexpr double colourBarRoom = 84;

Surface pixelsOf(const ColouredImage& image)
{
    Surface surface(cairo_image_surface_create(CAIRO_FORMAT_RGB24, image.width, image.height), cairo_surface_destroy);
    if (cairo_surface_status(surface.get()) != CAIRO_STATUS_SUCCESS)
        throw std::bad_alloc();
    cairo_surface_flush(surface.get());
    auto* out =
        reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(surface.get())); // whose rows need no gaps
    for (std::size_t i = 0; i < image.values.size(); ++i) {
        const double scale = 255 * (image.brightness.empty() ? 1.0 : image.brightness[i]);
        for (const double part : colourOf(image.palette, (image.values[i] - image.low) / (image.high - image.low)))
            out[i] = out[i] << 8U | static_cast<std::uint32_t>(std::lround(scale * part));
    }
    cairo_surface_mark_dirty(surface.get());
    return surface;
}

class Painter {
public:
    Painter(cairo_surface_t* target, double pixelsPerPoint) : m_cairo(cairo_create(target), cairo_destroy)
    {
        cairo_scale(get(), pixelsPerPoint, pixelsPerPoint);
        cairo_paint(get());
        cairo_select_font_face(get(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
        cairo_set_font_size(get(), textSize);
    }

    [[nodiscard]] cairo_t* get() const { return m_cairo.get(); }

    void image(const ColouredImage& image, double pointsPerPixel) const
    {
        cairo_save(get());
        cairo_scale(get(), pointsPerPixel, pointsPerPixel);
        cairo_set_source_surface(get(), pixelsOf(image).get(), 0, 0);
        cairo_pattern_set_filter(cairo_get_source(get()), CAIRO_FILTER_NEAREST);
        cairo_paint(get());
        cairo_restore(get());
    }

    /// `right` and `bottom` are of the room that it has.
    void scaleBar(double right, double bottom, double nm, double points) const
    {
        const double centre = right - margin - std::max(points, 4 * textSize) / 2;
        cairo_set_source_rgb(get(), 1, 1, 1);
        cairo_rectangle(get(), centre - points / 2, bottom - margin - 3, points, 3);
        cairo_fill(get());
        text(lengthText(nm), centre, bottom - margin - 8, 0.5);
    }

    void colourBar(const ColouredImage& image, double left, double height) const
    {
        const double top = 2 * margin + textSize;
        const double length = height - top - margin;
        cairo_pattern_t* colours = cairo_pattern_create_linear(0, top + length, 0, top);
        constexpr int steps = 20;
        for (int step = 0; step <= steps; ++step) {
            const auto [red, green, blue] = colourOf(image.palette, 1.0 * step / steps);
            cairo_pattern_add_color_stop_rgb(colours, 1.0 * step / steps, red, green, blue);
        }
        cairo_set_source(get(), colours);
        cairo_pattern_destroy(colours);
        cairo_rectangle(get(), left, top, margin, length);
        cairo_fill(get());
        text(image.valueLabel, left, margin + textSize - 2, 0);
        const double gap = scaleBarLength(1.6 * (image.high - image.low));
        for (int tick = 0; (std::ceil(image.low / gap) + tick) * gap <= image.high && tick < steps; ++tick) {
            const double value = (std::ceil(image.low / gap) + tick) * gap;
            const double y = top + length * (image.high - value) / (image.high - image.low);
            cairo_rectangle(get(), left + margin, y - 0.4, 3, 0.8);
            cairo_fill(get());
            text(roundedNumber(value, 6), left + margin + 6, y + 0.36 * textSize, 0);
        }
    }

private:
    /// In white, with the share `before` of its width to the left of x.
    void text(const std::string& words, double x, double baseline, double before) const
    {
        cairo_text_extents_t extents;
        cairo_text_extents(get(), words.c_str(), &extents);
        cairo_set_source_rgb(get(), 1, 1, 1);
        cairo_move_to(get(), x - before * extents.x_advance, baseline);
        cairo_show_text(get(), words.c_str());
    }

    std::unique_ptr<cairo_t, decltype(&cairo_destroy)> m_cairo;
};

} // namespace

double scaleBarLength(double whole)
{
    const double most = whole / 4;
    const double power = std::pow(10, std::floor(std::log10(most)));
    return power * (most >= 5 * power ? 5 : (most >= 2 * power ? 2 : 1));
}

std::string lengthText(double nm)
{
    return nm < 999 ? roundedNumber(nm, 1) + " nm" : roundedNumber(nm / 1000, 1) + " µm";
}

void writeFigure(PendingFile& file, FigureFormat format, const ColouredImage& image, double pixelNm)
{
    const int longest = std::max(image.width, image.height);
    const double pointsPerPixel = longerSide / longest;
    const double imageWidth = std::max(image.width * pointsPerPixel, minSide);
    const double width = imageWidth + (image.brightness.empty() ? 0 : colourBarRoom);
    const double height = std::max(image.height * pointsPerPixel, minSide);
    // A PNG repeats each pixel a whole number of times, so that its text is sharp and its pixels are equal.
    const double scale = format == FigureFormat::Png ? std::ceil(1200.0 / longest) / pointsPerPixel : 1;
    const Surface surface(format == FigureFormat::Png
                              ? cairo_image_surface_create(CAIRO_FORMAT_RGB24,
                                                           static_cast<int>(std::lround(width * scale)),
                                                           static_cast<int>(std::lround(height * scale)))
                              : cairo_pdf_surface_create(file.path().c_str(), width, height),
                          cairo_surface_destroy);
    const Painter painter(surface.get(), scale);
    painter.image(image, pointsPerPixel);
    const double barNm = scaleBarLength(image.width * pixelNm);
    painter.scaleBar(imageWidth, height, barNm, barNm / pixelNm * pointsPerPixel);
    if (!image.brightness.empty())
        painter.colourBar(image, imageWidth + margin, height);
    cairo_status_t status = cairo_status(painter.get());
    if (status == CAIRO_STATUS_SUCCESS && format == FigureFormat::Png)
        status = cairo_surface_write_to_png(surface.get(), file.path().c_str());
    cairo_surface_finish(surface.get());
    if (status = std::max(status, cairo_surface_status(surface.get())); status == CAIRO_STATUS_WRITE_ERROR)
        throw file.error();
    if (status != CAIRO_STATUS_SUCCESS)
        throw OutputError(concat("The figure cannot be drawn: ", cairo_status_to_string(status),
                                 ". Its labels need a font, such as fonts-dejavu-core."));
}

} // namespace warpfit
