#include "core/analyses/localize/postprocess/render.h"

#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

// Renders the super-resolution image. A spot is either one count in the pixel that holds it, or a Gaussian of unit mass
// whose widths are its standard errors. The Gaussian is integrated over each pixel: along one axis, pixel j gets Φ((j +
// 1 − x)/σ) − Φ((j − x)/σ). It is cut off at 5σ, which loses less than 1e-6 of the mass per axis. A colour for z or the
// frame is the density-weighted mean of that column.
//
// The display constants are tuning choices. Gaussians are at least 0.7 pixels wide, full brightness is the 98.5th
// percentile of the pixels above 0.2% of the maximum, and the z scale leaves out 1% of the spots at each end.

namespace warpfit::localize {
namespace {

/// A spot's mass in the pixels of one axis, from `first` on.
struct Spread {
    int first = 0;
    std::vector<float> mass;

    void set(double centre, double sigma, int pixels)
    {
        constexpr double reach = 5;
        const auto within = [pixels](double at) {
            return static_cast<int>(std::clamp<double>(std::floor(at), 0, pixels));
        };
        const auto below = [&](int edge) { return 0.5 * std::erfc((centre - edge) / (sigma * std::numbers::sqrt2)); };
        first = within(centre - reach * sigma);
        mass.assign(within(centre + reach * sigma + 1) - first, 1);
        double before = sigma > 0 && !mass.empty() ? below(first) : 0;
        for (int i = 0; sigma > 0 && i < std::ssize(mass); ++i) {
            const double upTo = below(first + i + 1);
            mass[i] = static_cast<float>(upTo - before);
            before = upTo;
        }
    }
};

} // namespace

Picture renderSpots(const TableRows& spots, RenderMethod method, const RenderView& view, const std::stop_token& stop,
                    const Column* masses)
{
    Picture picture{view.width, view.height, view.pixelNm,
                    std::vector<float>(static_cast<std::size_t>(view.width) * view.height)};
    const Table& table = spots.table();
    const Column& x = table.column("x_nm");
    const Column& y = table.column("y_nm");
    const Column& xError = table.column("x_se_nm");
    const Column& yError = table.column("y_se_nm");
    const auto& status = std::get<Labels>(table.column("status").values);
    const auto ok = std::ranges::find(status.texts, "ok") - status.texts.begin();
    const auto width = [&](const Column& error, std::size_t row) {
        return method == RenderMethod::Gaussian ? std::max(error.number(row), view.minWidthNm) / view.pixelNm : 0;
    };

    Spread across;
    Spread down;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        throwIfStopped(stop);
        const std::size_t row = spots[i];
        if (status.codes[row] != ok ||
            !std::isfinite(x.number(row) + y.number(row) + xError.number(row) + yError.number(row)))
            continue;
        across.set((x.number(row) - view.leftNm) / view.pixelNm, width(xError, row), view.width);
        if (across.mass.empty())
            continue;
        down.set((y.number(row) - view.topNm) / view.pixelNm, width(yError, row), view.height);
        const auto mass = static_cast<float>(masses ? masses->number(row) : 1);
        for (std::size_t j = 0; j < down.mass.size(); ++j) {
            for (std::size_t k = 0; k < across.mass.size(); ++k)
                picture.pixels[(down.first + j) * view.width + across.first + k] +=
                    mass * down.mass[j] * across.mass[k];
        }
    }
    return picture;
}

double brightDensity(std::vector<float> densities)
{
    std::erase_if(densities, [faint = 0.002F * std::ranges::max(densities)](float value) { return value <= faint; });
    return densities.empty() ? 1 : quantile(std::move(densities), 0.985);
}

ColouredImage colouredSpots(const TableRows& spots, RenderView view, const Look& look, const std::stop_token& stop)
{
    view.minWidthNm = 0.7 * view.pixelNm;
    std::vector<float> density = renderSpots(spots, look.method, view, stop).pixels;
    const double bright = brightDensity(density) / look.brightness;
    if (look.colouring == Colouring::Density) {
        const double pixelsPerUm2 = std::pow(1000 / view.pixelNm, 2);
        for (float& value : density)
            value *= static_cast<float>(pixelsPerUm2);
        return {view.width, view.height,           std::move(density), {},
                0,          bright * pixelsPerUm2, Palette::Hot,       "Density (spots/µm²)"};
    }
    const bool byDepth = look.colouring == Colouring::Depth;
    const char* column = byDepth ? "z_nm" : "frame";
    std::vector<float> means = renderSpots(spots, look.method, view, stop, &spots.table().column(column)).pixels;
    for (std::size_t i = 0; i < means.size(); ++i) {
        means[i] = density[i] > 0 ? means[i] / density[i] : std::numeric_limits<float>::quiet_NaN();
        density[i] = static_cast<float>(std::min(density[i] / bright, 1.0));
    }
    const Numbers values = spots.numbers(column);
    const double strays = byDepth ? 0.01 : 0;
    const double least = quantile(values, strays);
    const double low = std::isnan(least) ? 0 : least;
    return {view.width,
            view.height,
            std::move(means),
            std::move(density),
            low,
            std::fmax(quantile(values, 1 - strays), low + 1),
            Palette::Rainbow,
            byDepth ? "z (nm)" : "Frame"};
}

} // namespace warpfit::localize
