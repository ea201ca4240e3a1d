#include "core/analyses/localize/settings/spot_spec.h"

#include "core/analyses/localize/settings/localize_schema.h"
#include "core/base/text.h"
#include "core/io/data/table.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

GivenInterval intervalAt(const Settings& settings, const std::string& key)
{
    return settings.located(key, settings.has(key) ? std::optional(settings.interval(key, {notANumber, notANumber}))
                                                   : std::nullopt);
}

std::optional<int> optionalInteger(const Settings& settings, const char* key)
{
    const std::optional<double> number = settings.optionalNumber(key);
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

PlaneChoice planeChoiceOf(const Settings& settings)
{
    const bool pagesAsFrames = settings.flag("data.pages_as_frames");
    for (const char* key : {"data.channel", "data.position", "data.slice"}) {
        if (pagesAsFrames && settings.has(key))
            settings.fail(key, "chooses some pages, but data.pages_as_frames takes them all. Give only one.");
    }
    return {optionalInteger(settings, "data.channel"), optionalInteger(settings, "data.position"),
            optionalInteger(settings, "data.slice"), pagesAsFrames};
}

Located<std::optional<Crop>> regionOf(const Settings& settings)
{
    Located<std::optional<Crop>> region{settings.placeOf("data.region")};
    if (const Numbers edges = settings.numbers("data.region"); !edges.empty()) {
        if (edges[0] >= edges[2] || edges[1] >= edges[3])
            region.fail("must be [left, top, right, bottom] in pixels, with right beyond left and bottom beyond top.");
        region.value = Crop{static_cast<int>(edges[0]), static_cast<int>(edges[1]),
                            static_cast<int>(edges[2] - edges[0]), static_cast<int>(edges[3] - edges[1])};
    }
    return region;
}

PixelSpec pixelSpecAt(const Settings& settings, const std::string& key, double defaultValue)
{
    if (!settings.has(key))
        return {defaultValue};
    if (const std::optional<double> number = settings.optionalNumber(key))
        return {*number, true};
    return {.isGiven = true, .map = settings.inputs(key), .range = settings.schema().find(key)->range};
}

void checkCamera(const Settings& settings)
{
    for (const auto& [first, second] : {std::pair{"camera.electrons_per_adu", "camera.adu_per_electron"},
                                        std::pair{"camera.read_noise_e", "camera.variance_adu2"}}) {
        if (settings.has(first) && settings.has(second))
            settings.fail(second, concat("and ", first, " are two forms of one thing. Give only one."));
    }
    if (settings.number("camera.em_gain") != 1 && settings.text("camera.type") != "emccd") {
        settings.fail("camera.em_gain", concat("is ", settings.text("camera.em_gain"),
                                               ", which needs camera.type emccd. "
                                               "Taken as a plain gain, it would make every error √2 too small."));
    }
}

CameraSpec cameraSpecOf(const Settings& settings)
{
    checkCamera(settings);
    const bool isGainInverse = settings.has("camera.adu_per_electron");
    const bool isNoiseVariance = settings.has("camera.variance_adu2");
    const Numbers origin = settings.numbers("camera.origin");
    return {.isEmccd = settings.text("camera.type") == "emccd",
            .pixelNm = settings.optionalNumber("camera.pixel_size_nm"),
            .offsetAdu = pixelSpecAt(settings, "camera.offset_adu", 0),
            .gain = pixelSpecAt(settings, isGainInverse ? "camera.adu_per_electron" : "camera.electrons_per_adu", 1),
            .isGainInverse = isGainInverse,
            .emGain = settings.number("camera.em_gain"),
            .noise = pixelSpecAt(settings, isNoiseVariance ? "camera.variance_adu2" : "camera.read_noise_e", 0),
            .isNoiseVariance = isNoiseVariance,
            .transposesMaps = settings.flag("camera.transpose_maps"),
            .origin = {static_cast<int>(origin[0]), static_cast<int>(origin[1])},
            .saturationAdu = settings.optionalNumber("camera.saturation_adu")};
}

PsfSpec psfSpecOf(const Settings& settings)
{
    PsfSpec psf{.model = settings.choice<PsfModel>("psf.model"),
                .sigmaNm = settings.located("psf.sigma_nm", settings.optionalNumber("psf.sigma_nm").value_or(130)),
                .isSigmaGiven = settings.has("psf.sigma_nm"),
                .astigmatism = astigmatismOf(settings)};
    if (hasDepth(psf.model) && settings.has("psf.calibration"))
        psf.calibration = settings.inputs("psf.calibration");
    return psf;
}

/// The first of the two points that `at` lies between, or is nearest to.
std::size_t pieceOf(const Numbers& rising, double at)
{
    return std::upper_bound(rising.begin() + 1, rising.end() - 1, at) - rising.begin() - 1;
}

} // namespace

double DepthCurve::at(double nm) const
{
    if (fittedNm.empty())
        return nm;
    const std::size_t piece = pieceOf(fittedNm, nm);
    return trueNm[piece] + slopeAt(nm) * (nm - fittedNm[piece]);
}

double DepthCurve::slopeAt(double nm) const
{
    if (fittedNm.empty())
        return 1;
    const std::size_t piece = pieceOf(fittedNm, nm);
    return (trueNm[piece + 1] - trueNm[piece]) / (fittedNm[piece + 1] - fittedNm[piece]);
}

SpotSpec spotSpecOf(const Settings& settings)
{
    const auto bound = [&settings](const char* column) { return intervalAt(settings, concat("fit.bounds.", column)); };
    return {.images = {.input = settings.inputs("input"),
                       .dataset = settings.text("data.dataset"),
                       .planes = planeChoiceOf(settings),
                       .kind = settings.choice<ImageKind>("data.kind"),
                       .frames = intervalAt(settings, "data.frames"),
                       .region = regionOf(settings)},
            .camera = cameraSpecOf(settings),
            .psf = psfSpecOf(settings),
            .maxIterations = static_cast<int>(settings.integer("fit.max_iterations")),
            .tolerance = settings.number("fit.tolerance"),
            .bounds = {bound("x_nm"), bound("y_nm"), bound("z_nm"), bound("photons"), bound("background"),
                       bound("sigma_x_nm"), bound("sigma_y_nm")},
            .regionSize = optionalInteger(settings, "detect.roi_size"),
            .detectThreshold = settings.number("detect.threshold"),
            .fitsJointly = settings.text("fit.overlap") == "joint",
            .removesBackground = settings.text("detect.background") == "auto"};
}

AstigmatismSpec astigmatismOf(const Settings& settings)
{
    const auto at = [&settings](const char* name) {
        const std::string key = concat("psf.astigmatism.", name);
        return settings.located(key, settings.optionalNumber(key).value_or(0));
    };
    return {.sigmaNm = {at("sigma_x_nm"), at("sigma_y_nm")},
            .cubic = {at("ax").value, at("ay").value},
            .quartic = {at("bx").value, at("by").value},
            .gammaNm = at("gamma_nm").value,
            .depthNm = at("depth_nm").value};
}

Settings localizeSettings(std::string_view yaml)
{
    return {parseYaml(yaml, "job"), localizeSchema(), {}};
}

} // namespace warpfit::localize
