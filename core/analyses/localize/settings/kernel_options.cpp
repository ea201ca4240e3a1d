#include "core/analyses/localize/settings/kernel_options.h"

#include "core/analyses/localize/kernel/psf.h"
#include "core/analyses/localize/settings/localize_schema.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit::localize {
namespace {

constexpr double narrowestPx = 0.3;
constexpr double widestPx = 5;

float widthInPixels(const Settings& settings, const std::string& key)
{
    const double pixels = settings.number(key) / pixelSizeNm(settings);
    if (pixels < narrowestPx || pixels > largestRegion) {
        settings.fail(key, concat("is ", settings.text(key), " nm, which is ", roundedNumber(pixels), " of a ",
                                  pixelSizeNm(settings), " nm pixel, but must be ", narrowestPx, " to ", largestRegion,
                                  " pixels. It and camera.pixel_size_nm are in nm, not µm."));
    }
    return static_cast<float>(pixels);
}

DefocusCurve defocusCurve(const Settings& settings, const std::string& axis)
{
    const auto number = [&](const std::string& name) {
        return static_cast<float>(settings.optionalNumber("psf.astigmatism." + name).value_or(0));
    };
    return {.sigma = widthInPixels(settings, concat("psf.astigmatism.sigma_", axis, "_nm")),
            .focusNm = axis == "x" ? number("gamma_nm") : -number("gamma_nm"),
            .depthNm = number("depth_nm"),
            .cubic = number("a" + axis),
            .quartic = number("b" + axis)};
}

} // namespace

double pixelSizeNm(const Settings& settings)
{
    return settings.optionalNumber("camera.pixel_size_nm").value_or(100);
}

Psf psfOf(const Settings& settings)
{
    const std::vector<std::string>& models = settings.schema().find("psf.model")->choices;
    Psf psf{.model = static_cast<PsfModel>(std::ranges::find(models, settings.text("psf.model")) - models.begin())};
    if (psf.model != PsfModel::Astigmatic) {
        psf.sigma = widthInPixels(settings, "psf.sigma_nm");
        psf.sigmaNm = settings.number("psf.sigma_nm");
        return psf;
    }
    psf.alongX = defocusCurve(settings, "x");
    psf.alongY = defocusCurve(settings, "y");
    psf.sigma = 0.5F * (widthAt(psf.alongX, 0.0F).sigma + widthAt(psf.alongY, 0.0F).sigma);
    return psf;
}

FitOptions fitOptionsOf(const Settings& settings, int width, int height)
{
    FitOptions options{.psf = psfOf(settings),
                       .width = width,
                       .height = height,
                       .maxIterations = static_cast<int>(settings.integer("fit.max_iterations")),
                       .tolerance = static_cast<float>(settings.number("fit.tolerance"))};
    options.chi2Tail = ChiSquaredTail(width * height - parameterCount(options.psf.model));

    const double pixelNm = pixelSizeNm(settings);
    const auto bound = [&](Parameter parameter, const std::string& column, double unit, double low, double high) {
        const std::string key = "fit.bounds." + column;
        const auto given = settings.interval(key, {low * unit, high * unit});
        if (given[0] >= given[1])
            settings.fail(key, concat("leaves no room: with the default for its open end it is [", given[0], ", ",
                                      given[1], "]."));
        options.lower[parameter] = static_cast<float>(given[0] / unit);
        options.upper[parameter] = static_cast<float>(given[1] / unit);
    };
    bound(X, "x_nm", pixelNm, -2, width + 2);
    bound(Y, "y_nm", pixelNm, -2, height + 2);
    bound(Photons, "photons", 1, 1, HUGE_VAL);
    bound(Background, "background", 1, 0.01, HUGE_VAL);
    for (const Parameter positive : {Photons, Background}) // the likelihood has no value at 0
        options.lower[positive] = std::max(options.lower[positive], 1e-6F);
    if (options.psf.model == PsfModel::Astigmatic) {
        bound(Shape, "z_nm", 1, -1000, 1000);
    } else {
        bound(Shape, "sigma_x_nm", pixelNm, narrowestPx, widestPx);
        bound(ShapeY, "sigma_y_nm", pixelNm, narrowestPx, widestPx);
    }
    if (options.psf.model == PsfModel::Sigma && settings.has("fit.bounds.sigma_y_nm")) { // one width, under either name
        const bool both = settings.has("fit.bounds.sigma_x_nm");
        options.lower[Shape] = std::max(options.lower[ShapeY], both ? options.lower[Shape] : 0);
        options.upper[Shape] = std::min(options.upper[ShapeY], both ? options.upper[Shape] : infinity);
        if (options.lower[Shape] >= options.upper[Shape])
            settings.fail("fit.bounds.sigma_y_nm",
                          "does not overlap fit.bounds.sigma_x_nm, but the model has one width.");
    }
    return options;
}

DetectOptions detectOptionsOf(const Settings& settings)
{
    const Psf psf = psfOf(settings);
    const bool hasDepth = psf.model == PsfModel::Astigmatic;
    const int sixWidths = static_cast<int>(std::ceil(6 * psf.sigma - 1e-4F)) | 1;
    const int usual = hasDepth ? 13 : std::clamp(sixWidths, 7, largestRegion);
    DetectOptions options{.regionSize = static_cast<int>(settings.optionalNumber("detect.roi_size").value_or(usual))};
    options.radius = options.regionSize / 2;
    const int length = 2 * options.radius + 1;
    const Profile<float> profile(length, 0.5F * static_cast<float>(length), {psf.sigma, 1});
    std::copy_n(profile.share, length, options.shape);
    return options;
}

Settings localizeSettings(std::string_view yaml)
{
    return {parseYaml(yaml, "job"), localizeSchema(), {}};
}

} // namespace warpfit::localize
