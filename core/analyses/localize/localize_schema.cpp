#include "core/analyses/localize/localize_schema.h"

#include "core/analyses/localize/spot_types.h"
#include "core/job/common_settings.h"

namespace warpfit::localize {
namespace {

using enum SettingType;

const Range positive{.low = 0, .high = 1e9, .lowIsOpen = true};
const Range notNegative{0, 1e9};

Section dataSection()
{
    return {
        "Data",
        {
            {.key = "input",
             .label = "Input",
             .type = Files,
             .required = true,
             .help = "TIFF, .npy or HDF5 files with a movie or a stack of regions. Frames count on from file to file."},
            {.key = "data.kind",
             .label = "Kind",
             .type = Choice,
             .fallback = "auto",
             .choices = {"auto", "rois", "movie"},
             .advanced = true,
             .help = "Regions with one spot each, or frames to search. auto takes images of up to 25 × 25 pixels for "
                     "regions."},
            {.key = "data.dataset",
             .label = "HDF5 dataset",
             .type = Text,
             .whenUnset = "the only 3-D one",
             .advanced = true,
             .help = "The path of the images in an HDF5 file."},
            {.key = "data.frames",
             .label = "Frames",
             .type = Interval,
             .whenUnset = "all",
             .range = {.low = 0},
             .whole = true,
             .advanced = true,
             .help = "The first image to read, from 0, and the one after the last. Frames keep their numbers."},
        }};
}

Section cameraSection()
{
    return {"Camera",
            {
                {.key = "camera.type",
                 .label = "Type",
                 .type = Choice,
                 .fallback = "ideal",
                 .choices = {"ideal", "scmos", "emccd"},
                 .help = "An EMCCD's multiplication doubles the variance of the light."},
                {.key = "camera.pixel_size_nm",
                 .label = "Pixel size",
                 .unit = "nm",
                 .whenUnset = "100, with a warning",
                 .range = {1, 1e6},
                 .help = "The side of a pixel in the sample."},
                {.key = "camera.offset_adu",
                 .label = "Offset",
                 .type = NumberOrFile,
                 .unit = "ADU",
                 .fallback = "0",
                 .help = "What a pixel reads in the dark."},
                {.key = "camera.electrons_per_adu",
                 .label = "Gain",
                 .type = NumberOrFile,
                 .unit = "e⁻/ADU",
                 .whenUnset = "1",
                 .range = positive,
                 .help = "Give this or camera.adu_per_electron."},
                {.key = "camera.adu_per_electron",
                 .label = "or inverse gain",
                 .type = NumberOrFile,
                 .unit = "ADU/e⁻",
                 .range = positive,
                 .help = "The reciprocal of camera.electrons_per_adu."},
                {.key = "camera.em_gain",
                 .label = "EM gain",
                 .fallback = "1",
                 .range = {1, 1e5},
                 .help = "An EMCCD's multiplication. Anything but 1 needs camera.type emccd."},
                {.key = "camera.read_noise_e",
                 .label = "Read noise",
                 .type = NumberOrFile,
                 .unit = "e⁻",
                 .whenUnset = "0",
                 .range = notNegative,
                 .help = "Its standard deviation. Give this or camera.variance_adu2."},
                {.key = "camera.variance_adu2",
                 .label = "or dark variance",
                 .type = NumberOrFile,
                 .unit = "ADU²",
                 .range = notNegative,
                 .help = "The variance of a pixel in the dark."},
                {.key = "camera.transpose_maps",
                 .label = "Transpose maps",
                 .type = Boolean,
                 .fallback = "false",
                 .help = "Swaps the axes of the camera's maps first."},
                {.key = "camera.origin",
                 .label = "Origin on maps",
                 .type = NumberList,
                 .unit = "px",
                 .fallback = "[0, 0]",
                 .range = {0, 1e6},
                 .length = 2,
                 .whole = true,
                 .advanced = true,
                 .help = "The map pixel, x and y, of the frame's first pixel. It does not move reported positions."},
                {.key = "camera.saturation_adu",
                 .label = "Saturation",
                 .unit = "ADU",
                 .whenUnset = "the integer type's maximum",
                 .range = Range::above(0),
                 .advanced = true,
                 .help = "A region with a pixel this high is flagged as saturated."},
            }};
}

Section psfSection()
{
    Section section{
        "Spot shape",
        {
            {.key = "psf.model",
             .label = "Model",
             .type = Choice,
             .fallback = "fixed",
             .choices = {"fixed", "sigma", "sigma_xy", "astigmatic"},
             .help = "What is fitted besides position, photons and background: nothing, one width, two widths, or z."},
            {.key = "psf.sigma_nm",
             .label = "Width",
             .unit = "nm",
             .fallback = "130",
             .range = positive,
             .help =
                 "The Gaussian's standard deviation, or where a fitted one starts. The astigmatic model has its own."},
        }};
    const auto addAstigmatism = [&section](Setting setting) {
        setting.key.insert(0, "psf.astigmatism.");
        setting.required = setting.fallback.empty();
        setting.appliesWhen = {"psf.model", {"astigmatic"}};
        section.settings.push_back(std::move(setting));
    };
    addAstigmatism({.key = "sigma_x_nm",
                    .label = "Least x width",
                    .unit = "nm",
                    .range = positive,
                    .help = "σx = this × √(1 + u² + ax·u³ + bx·u⁴), with u = (z − gamma)/depth."});
    addAstigmatism({.key = "sigma_y_nm",
                    .label = "Least y width",
                    .unit = "nm",
                    .range = positive,
                    .help = "σy = this × √(1 + u² + ay·u³ + by·u⁴), with u = (z + gamma)/depth."});
    addAstigmatism({.key = "gamma_nm",
                    .label = "Focal offset",
                    .unit = "nm",
                    .range = {-1e6, 1e6},
                    .help = "Half the distance between the foci of x and y."});
    addAstigmatism({.key = "depth_nm",
                    .label = "Focal depth",
                    .unit = "nm",
                    .range = {1, 1e6},
                    .help = "The defocus at which a width has grown by √2."});
    for (const std::string name : {"ax", "bx", "ay", "by"}) {
        addAstigmatism({.key = name,
                        .label = "Coefficient " + name,
                        .fallback = "0",
                        .range = {-1e3, 1e3},
                        .help = std::string(name[0] == 'a' ? "The cubic" : "The quartic") + " term of the " + name[1] +
                                " width."});
    }
    return section;
}

Section fitSection()
{
    Section section{"Fit",
                    {
                        {.key = "fit.max_iterations",
                         .label = "Most iterations",
                         .type = Integer,
                         .fallback = "50",
                         .range = {1, 1000},
                         .advanced = true,
                         .help = "A fit that needs more is flagged."},
                        {.key = "fit.tolerance",
                         .label = "Tolerance",
                         .unit = "SE",
                         .fallback = "0.05",
                         .range = Range::above(0),
                         .advanced = true,
                         .help = "A fit ends when what is left of the way is shorter than this many standard errors."},
                    }};
    const auto addBound = [&section](Setting setting) {
        setting.key.insert(0, "fit.bounds.");
        setting.label += " bounds";
        setting.type = Interval;
        setting.advanced = true;
        if (setting.help.empty())
            setting.help = "A fit that ends on a bound is flagged.";
        section.settings.push_back(std::move(setting));
    };
    const Condition freeWidths{"psf.model", {"sigma", "sigma_xy"}};
    for (const std::string axis : {"x", "y"}) {
        addBound({.key = axis + "_nm",
                  .label = axis,
                  .unit = "nm",
                  .whenUnset = "2 px beyond the region",
                  .help = "Counted from the region's corner."});
        addBound({.key = "sigma_" + axis + "_nm",
                  .label = axis + " width",
                  .unit = "nm",
                  .whenUnset = "0.3 to 5 px",
                  .range = positive,
                  .appliesWhen = freeWidths});
    }
    addBound({.key = "z_nm",
              .label = "z",
              .unit = "nm",
              .whenUnset = "±1000",
              .appliesWhen = {"psf.model", {"astigmatic"}}});
    addBound({.key = "photons", .label = "Photon", .whenUnset = "at least 1", .range = {.low = 0}});
    addBound({.key = "background",
              .label = "Background",
              .unit = "photons/px",
              .whenUnset = "at least 0.01",
              .range = {.low = 0},
              .help = "A background on its bound is not flagged."});
    return section;
}

Section movieSection()
{
    return {"Detection and image",
            {
                {.key = "detect.threshold",
                 .label = "Threshold",
                 .unit = "SE",
                 .fallback = "5",
                 .range = Range::above(0),
                 .help = "How many standard errors a spot must stand out from the noise of a movie."},
                {.key = "detect.roi_size",
                 .label = "Box",
                 .type = Integer,
                 .unit = "px",
                 .whenUnset = "from the width",
                 .range = {smallestRegion, largestRegion},
                 .help = "The side of the region fitted around each spot. The default is the smallest odd number of at "
                         "least 6σ and 7; 13 for the astigmatic model."},
                {.key = "render.method",
                 .label = "Save image as",
                 .type = Choice,
                 .fallback = "gaussian",
                 .choices = {"gaussian", "histogram"},
                 .help = "A job with a render section writes render.tif: each spot as a unit Gaussian of its standard "
                         "error, or as a count."},
                {.key = "render.pixel_nm",
                 .label = "Image pixel",
                 .unit = "nm",
                 .fallback = "10",
                 .range = positive,
                 .help = "The side of a pixel of render.tif."},
            }};
}

} // namespace

const Schema& localizeSchema()
{
    static const Schema schema =
        withCommonSettings({.sections = {dataSection(), cameraSection(), psfSection(), movieSection(), fitSection()},
                            .optional = {"render"}});
    return schema;
}

} // namespace warpfit::localize
