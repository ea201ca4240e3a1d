#include "core/analyses/localize/settings/localize_schema.h"

#include "core/analyses/localize/output/spot_table.h"
#include "core/job/settings/common_settings.h"
#include <map>

namespace warpfit::localize {
namespace {

using enum SettingType;

const Range positive{.low = 0, .high = 1e9, .lowIsOpen = true};
const Range notNegative{0, 1e9};
const Condition fitting{"task", {"fit"}};
const Condition inDepth{"psf.model", {"astigmatic", "spline"}};
const Condition findingSpots{"task", {"fit", "calibrate_z"}};

/// Marks the settings that `isMeant` picks as ignored unless `when` holds, and returns the section.
Section usedOnly(Section section, const Condition& when, const std::function<bool(const std::string&)>& isMeant = {})
{
    for (Setting& setting : section.settings) {
        if (!isMeant || isMeant(setting.key))
            setting.usedWhen = when;
    }
    return section;
}

warpfit::Shape cornersShape()
{
    using namespace shapes;
    return tuple({number().named("left"), number().named("top"), number().named("right"), number().named("bottom")});
}

Section dataSection()
{
    return {
        "Data",
        {
            {.key = "task",
             .label = "Task",
             .type = Choice,
             .defaultValue = "fit",
             .choices = {"fit", "calibrate_z", "calibrate_camera"},
             .help = "Fit spots; calibrate z on a stack of beads; or measure the camera's maps from "
                     "dark and lit frames."},
            {.key = "input",
             .label = "Input",
             .type = Files,
             .required = true,
             .help = "TIFF, STK, ND2, .npy, HDF5 or Picasso raw files with a movie or a stack of regions; frames count "
                     "on from "
                     "file to file. Or an earlier result.h5, or a table from Picasso or ThunderSTORM, to correct, "
                     "filter, draw and export without fitting "
                     "again. For calibrate_camera, the dark frames."},
            {.key = "lit",
             .label = "Lit frames",
             .type = Files,
             .whenUnset = "no gain map",
             .appliesWhen = {"task", {"calibrate_camera"}},
             .help = "Movies of steady, even light: a file for each brightness."},
            {.key = "beads.step_nm",
             .label = "z step",
             .unit = "nm",
             .range = {-1e5, 1e5},
             .required = true,
             .appliesWhen = {"task", {"calibrate_z"}},
             .help = "How far z rises from one slice of the stack to the next. Its sign sets which way z counts."},
            {.key = "beads.frames_per_step",
             .label = "Frames a step",
             .type = Integer,
             .defaultValue = "1",
             .range = {1, 1e6},
             .appliesWhen = {"task", {"calibrate_z"}},
             .help = "How many frames were taken at each z."},
            {.key = "beads.range_nm",
             .label = "z range",
             .unit = "nm",
             .defaultValue = "600",
             .range = {30, 1e5},
             .appliesWhen = {"task", {"calibrate_z"}},
             .help = "The curves are fitted to the slices within this of the focus."},
            {.key = "data.channel",
             .label = "Channel",
             .type = Integer,
             .whenUnset = "the only one",
             .range = {0, 1e6},
             .help = "Which of the files' channels to read, from 0."},
            {.key = "data.position",
             .label = "Position",
             .type = Integer,
             .whenUnset = "the only one",
             .range = {0, 1e6},
             .advanced = true,
             .help = "Which of the files' stage positions to read, from 0."},
            {.key = "data.slice",
             .label = "Slice",
             .type = Integer,
             .whenUnset = "all, if there is one time",
             .range = {0, 1e6},
             .advanced = true,
             .help =
                 "Which z plane to read, from 0. It is needed where the files have several slices and several times."},
            {.key = "data.pages_as_frames",
             .label = "Pages as frames",
             .type = Boolean,
             .defaultValue = "false",
             .advanced = true,
             .help = "Takes every page as a frame, in the file's order, whatever its metadata say of channels, "
                     "positions and slices."},
            {.key = "data.kind",
             .label = "Kind",
             .type = Choice,
             .defaultValue = "auto",
             .choices = {"auto", "rois", "movie"},
             .advanced = true,
             .help = "Regions with one spot each, or frames to search. auto takes images of up to 25 × 25 pixels for "
                     "regions."},
            {.key = "data.dataset",
             .label = "HDF5 dataset",
             .type = Text,
             .whenUnset = "the only 3-D one",
             .advanced = true,
             .shape = shapes::text().offering("datasets"),
             .help = "The path of the images in an HDF5 file."},
            {.key = "data.frames",
             .label = "Frames",
             .type = Interval,
             .whenUnset = "all",
             .range = {.low = 0},
             .whole = true,
             .advanced = true,
             .help = "The first image to read, from 0, and the one after the last. Frames keep their numbers."},
            {.key = "data.region",
             .label = "Part of the frame",
             .type = NumberList,
             .unit = "px",
             .whenUnset = "all",
             .range = {0, 1e6},
             .length = 4,
             .whole = true,
             .advanced = true,
             .shape = cornersShape(),
             .help = "Left, top, right and bottom of the part of a movie to fit. The last two are not in it. Positions "
                     "still count from the frame's corner."},
            {.key = "data.separate",
             .label = "Separate movies",
             .type = Boolean,
             .defaultValue = "false",
             .usedWhen = fitting,
             .help = "Takes each file, or each set of files that one acquisition was split into, for a movie of its "
                     "own. The table gets a source column."},
        }};
}

Section cameraSection()
{
    return {"Camera",
            {
                {.key = "camera.type",
                 .label = "Type",
                 .type = Choice,
                 .defaultValue = "ideal",
                 .choices = {"ideal", "scmos", "emccd"},
                 .help = "An EMCCD's multiplication doubles the variance of the light."},
                {.key = "camera.pixel_size_nm",
                 .label = "Pixel size",
                 .unit = "nm",
                 .whenUnset = "the file's",
                 .range = {1, 1e6},
                 .help = "The side of a pixel in the sample. It is needed unless the file's metadata give it."},
                {.key = "camera.offset_adu",
                 .label = "Offset",
                 .type = NumberOrFile,
                 .unit = "ADU",
                 .whenUnset = "the file's, or measured",
                 .help = "What a pixel reads in the dark."},
                {.key = "camera.electrons_per_adu",
                 .label = "Gain",
                 .type = NumberOrFile,
                 .unit = "e⁻/ADU",
                 .whenUnset = "the file's, or measured",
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
                 .defaultValue = "1",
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
                 .defaultValue = "false",
                 .help = "Swaps the axes of the camera's maps first."},
                {.key = "camera.origin",
                 .label = "Origin on maps",
                 .type = NumberList,
                 .unit = "px",
                 .defaultValue = "[0, 0]",
                 .range = {0, 1e6},
                 .length = 2,
                 .whole = true,
                 .advanced = true,
                 .shape = shapes::tuple(
                     {shapes::number().named("x").withGap("0"), shapes::number().named("y").withGap("0")}),
                 .help = "The map pixel, x and y, of the frame's first pixel. It does not move reported positions."},
                {.key = "camera.saturation_adu",
                 .label = "Saturation",
                 .unit = "ADU",
                 .whenUnset = "the maximum for the data's bit depth",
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
             .defaultValue = "fixed",
             .choices = {"fixed", "sigma", "sigma_xy", "astigmatic", "spline"},
             .help = "What is fitted besides position, photons and background: nothing, one width, two widths, z from "
                     "the widths, or z from a measured PSF, which is the more accurate."},
            {.key = "psf.sigma_nm",
             .label = "Width",
             .unit = "nm",
             .whenUnset = "measured",
             .range = positive,
             .help = "The Gaussian's standard deviation, or where a fitted one starts. The 3-D models have their own."},
            {.key = "psf.calibration",
             .label = "Calibration",
             .type = Files,
             .whenUnset = "none",
             .appliesWhen = inDepth,
             .help = "What a calibrate_z job wrote: psf.h5 for the spline model, or astigmatism.yaml in the place of "
                     "psf.astigmatism."},
        }};
    const auto addAstigmatism = [&section](Setting setting) {
        setting.key.insert(0, "psf.astigmatism.");
        if (setting.whenUnset.empty())
            setting.whenUnset = "from the calibration";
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
                        .whenUnset = "0",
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
                        {.key = "fit.overlap",
                         .label = "Overlapping spots",
                         .type = Choice,
                         .defaultValue = "joint",
                         .choices = {"joint", "ignore"},
                         .help = "Whether a movie's neighbouring molecules are fitted together, or each spot alone. A "
                                 "stack's regions are always fitted alone."},
                        {.key = "fit.max_iterations",
                         .label = "Most iterations",
                         .type = Integer,
                         .defaultValue = "50",
                         .range = {1, 1000},
                         .advanced = true,
                         .help = "A fit that needs more is flagged."},
                        {.key = "fit.tolerance",
                         .label = "Tolerance",
                         .unit = "SE",
                         .defaultValue = "0.05",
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
              .whenUnset = "the calibration's range, or ±1000",
              .appliesWhen = inDepth});
    addBound({.key = "photons", .label = "Photon", .whenUnset = "at least 1", .range = {.low = 0}});
    addBound({.key = "background",
              .label = "Background",
              .unit = "photons/px",
              .whenUnset = "at least 0.01",
              .range = {.low = 0},
              .help = "A background on its bound is not flagged."});
    return section;
}

Section detectionSection()
{
    return {"Detection",
            {
                {.key = "detect.threshold",
                 .label = "Threshold",
                 .unit = "SE",
                 .defaultValue = "5",
                 .range = Range::above(0),
                 .help = "How many standard errors a spot must stand out from the noise of a movie."},
                {.key = "detect.roi_size",
                 .label = "Box",
                 .type = Integer,
                 .unit = "px",
                 .whenUnset = "from the width",
                 .range = {smallestRegion, largestRegion},
                 .help = "The side of the region fitted around each spot. The default is the smallest odd number of at "
                         "least 6σ and 7; 13 in 3-D, or the calibration's."},
                {.key = "detect.background",
                 .label = "Static background",
                 .type = Choice,
                 .defaultValue = "auto",
                 .choices = {"auto", "flat"},
                 .advanced = true,
                 .help = "auto measures the structure and the hot pixels that stay in a movie's frames. flat allows "
                         "only for a level around each spot."},
            }};
}

Section filterSection()
{
    Section section{
        "Drift, blinks and filter",
        {{.key = "drift.method",
          .label = "Correct drift",
          .type = Choice,
          .defaultValue = "none",
          .choices = {"none", "auto"},
          .help = "auto finds the drift from the spots themselves, and writes drift.csv."},
         {.key = "link.max_gap",
          .label = "Link blinks across",
          .type = Integer,
          .unit = "frames",
          .defaultValue = "1",
          .range = {0, 1000},
          .help =
              "A job with a link section has one row for each blink, which may have this many dark frames in a row."}}};
    const std::map<std::string, std::string> usual{
        {"photons", "Photons"}, {"x_se_nm", "Precision in x"}, {"sigma_x_nm", "Width in x"}};
    std::vector<Column> columns = emptySpotTable().columns;
    columns.push_back({"frames"}); // of a blink
    for (const Column& column : columns) {
        if (column.isText())
            continue;
        const bool isUsual = usual.contains(column.name);
        section.settings.push_back({.key = "filter." + column.name,
                                    .label = isUsual ? usual.at(column.name) : column.name,
                                    .type = Interval,
                                    .unit = column.unit == "nm" ? "nm" : "",
                                    .whenUnset = "any",
                                    .advanced = !isUsual,
                                    .help = "Keeps the rows whose " + column.name + " is within these limits."});
    }
    return section;
}

Section outputSection()
{
    return {"Image and export",
            {
                {.key = "render.method",
                 .label = "Save image as",
                 .type = Choice,
                 .defaultValue = "gaussian",
                 .choices = {"gaussian", "histogram"},
                 .help = "A job with a render section writes render.tif: each spot as a unit Gaussian of its standard "
                         "error, or as a count."},
                {.key = "render.pixel_nm",
                 .label = "Image pixel",
                 .unit = "nm",
                 .defaultValue = "10",
                 .range = positive,
                 .help = "The side of a pixel of render.tif and of a figure."},
                {.key = "render.region",
                 .label = "Figure region",
                 .type = NumberList,
                 .unit = "nm",
                 .whenUnset = "the whole field",
                 .range = {-1e12, 1e12},
                 .length = 4,
                 .advanced = true,
                 .shape = cornersShape(),
                 .help = "Left, top, right and bottom of the figure."},
                {.key = "render.figure",
                 .label = "Figure",
                 .type = Value,
                 .takes = "png, pdf or a list of them",
                 .whenUnset = "png, given a region",
                 .choices = {"png", "pdf"},
                 .advanced = true,
                 .shape = shapes::rows(shapes::choice({"png", "pdf"})).collapsing(),
                 .help = "Writes figure.png or figure.pdf, with a scale bar."},
                {.key = "render.colour",
                 .label = "Figure colour",
                 .type = Text,
                 .whenUnset = "z in 3-D, else density",
                 .choices = {"density", "z", "frame"},
                 .advanced = true,
                 .help = "What a figure's colours show: density, z or frame. The last two come with a colour bar."},
                {.key = "render.brightness",
                 .label = "Figure brightness",
                 .defaultValue = "1",
                 .range = {1e-3, 1e3},
                 .advanced = true,
                 .help = "At 1, the densest 1.5% of the pixels that have spots are at full brightness."},
                {.key = "export",
                 .label = "Export for",
                 .type = Value,
                 .takes = "picasso, thunderstorm or a list of them",
                 .whenUnset = "none",
                 .choices = {"picasso", "thunderstorm"},
                 .shape = shapes::rows(shapes::choice({"picasso", "thunderstorm"})).collapsing(),
                 .help = "Writes locs.hdf5 and locs.yaml for Picasso, and thunderstorm.csv for ThunderSTORM."},
            }};
}

} // namespace

const Schema& localizeSchema()
{
    const auto isNotRaw = [](const std::string& key) { return key != "camera.saturation_adu"; };
    const auto isNotStart = [](const std::string& key) { return key != "psf.sigma_nm"; };
    static const Schema schema =
        withCommonSettings({.sections = {dataSection(), usedOnly(cameraSection(), findingSpots, isNotRaw),
                                         usedOnly(usedOnly(psfSection(), findingSpots), fitting, isNotStart),
                                         usedOnly(detectionSection(), findingSpots), usedOnly(filterSection(), fitting),
                                         usedOnly(outputSection(), fitting), usedOnly(fitSection(), fitting)},
                            .optional = {"link", "render"},
                            .words = {{"scmos", "sCMOS"},
                                      {"emccd", "EMCCD"},
                                      {"rois", "Regions"},
                                      {"png", "PNG"},
                                      {"pdf", "PDF"},
                                      {"thunderstorm", "ThunderSTORM"},
                                      {"calibrate_z", "Calibrate z"},
                                      {"sigma", "Fitted width"},
                                      {"sigma_xy", "Fitted widths in x and y"}}});
    return schema;
}

} // namespace warpfit::localize
