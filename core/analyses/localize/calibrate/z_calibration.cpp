#include "core/analyses/localize/calibrate/z_calibration.h"

#include "core/analyses/localize/calibrate/astigmatism_fit.h"
#include "core/analyses/localize/calibrate/spline_fit.h"
#include "core/analyses/localize/input/movie_sets.h"
#include "core/analyses/localize/input/psf_file.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/survey/survey.h"
#include "core/analyses/localize/tasks/spot_fitting.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

// Calibrates z from stacks of beads. Every slice is fitted with free widths, to find the beads (beads.cpp). Their
// widths give the astigmatic model's curves and each bead's focus (astigmatism_fit.cpp and defocus_fit.cpp), and their
// images give the spline (spline_fit.cpp).

namespace warpfit::localize {
namespace {

Table tableOf(const std::vector<Bead>& beads, const Defocus& curves, double rangeNm)
{
    Integers numbers;
    Integers frames;
    std::array<Numbers, 5> lengths;
    for (std::int64_t number = 0; number < std::ssize(beads); ++number) {
        for (const BeadWidths& slice : beads[number].slices) {
            const double z = slice.stageNm - beads[number].focusNm;
            if (std::abs(z) > rangeNm)
                continue;
            numbers.push_back(number);
            frames.push_back(slice.frame);
            const std::array row{z, slice.width[0], slice.width[1], defocusedWidth(curves, 0, z),
                                 defocusedWidth(curves, 1, z)};
            for (std::size_t i = 0; i < row.size(); ++i)
                lengths[i].push_back(row[i]);
        }
    }
    return {{{"bead", "", numbers},
             {"frame", "", frames},
             {"z_nm", "nm", lengths[0]},
             {"sigma_x_nm", "nm", lengths[1]},
             {"sigma_y_nm", "nm", lengths[2]},
             {"model_x_nm", "nm", lengths[3]},
             {"model_y_nm", "nm", lengths[4]}}};
}

/// The median relative difference between the measured widths and the curves.
double misfitOf(const TableRows& rows)
{
    Numbers misses;
    for (const char* axis : {"x", "y"}) {
        const Numbers seen = rows.numbers(concat("sigma_", axis, "_nm"));
        const Numbers model = rows.numbers(concat("model_", axis, "_nm"));
        for (std::size_t i = 0; i < seen.size(); ++i)
            misses.push_back(std::abs(seen[i] / model[i] - 1));
    }
    return median(misses);
}

/// Each file or file set is a stack, unless they are the slices of one.
std::vector<InputList> stacksOf(const ImageSpec& images, double framesPerStep)
{
    const std::vector<MovieSet> sets = movieSetsOf(images);
    std::vector<InputList> stacks;
    bool areSlices = true;
    for (const MovieSet& set : sets) {
        std::vector<std::string> ignored;
        areSlices =
            areSlices && static_cast<double>(openSeries(images, set.files.resolve(), false, ignored).shape().count) <
                             minSlices * framesPerStep;
        stacks.push_back(set.files);
    }
    return areSlices ? std::vector{images.input} : stacks;
}

/// The beads of all the stacks.
struct PooledBeads {
    AnalysisOutput output;
    FoundBeads beads;
    SpotSpec spec; ///< as the first stack was fitted
};

PooledBeads poolBeads(const ZCalibrationSpec& spec, int regionSize, const SpotFactories& kernels, RunContext& context)
{
    ImageSpec images = spec.spots.images;
    images.planes.joinsStacks = true;
    declareFilesOf(images, context);
    PooledBeads pooled;
    for (const InputList& stack : stacksOf(images, spec.framesPerStep)) {
        SpotSpec spots = spec.spots;
        spots.images.input = stack;
        LocalizeInput input = surveyInput(beadFittingSpec(spots), context.performance(), context.stopToken());
        context.progress().warn(input.warnings);
        if (!pooled.spec.camera.pixelNm)
            pooled.spec = input.spec;
        if (std::abs(input.spec.camera.pixelSizeNm() / pooled.spec.camera.pixelSizeNm() - 1) > 1e-4) {
            throw InputError({input.series.files().front().path.string()},
                             concat("its pixels are ", input.spec.camera.pixelSizeNm(),
                                    " nm, but those of an earlier stack are ", pooled.spec.camera.pixelSizeNm(),
                                    " nm."),
                             pixelSizeKey);
        }
        const AnalysisOutput fits = fitSpots(input, fieldOf(input), kernels, context, false);
        FoundBeads found = beadsOf(input, fits.result.table, spec, beadSideFor(regionSize), context.stopToken());
        std::ranges::move(found.usable, std::back_inserter(pooled.beads.usable));
        pooled.beads.seen += found.seen;
        addCostsAndInputs(pooled.output, fits);
    }
    return pooled;
}

} // namespace

SpotSpec beadFittingSpec(SpotSpec spec)
{
    spec.images.planes.joinsStacks = true;
    std::vector<std::string> ignored;
    const ImageShape shape =
        openSeries(spec.images, spec.images.input.resolve(), !spec.images.input.isPlural, ignored).shape();
    spec.regionSize = std::max(spec.regionSize.value_or(0), std::clamp(std::min(shape.width, shape.height), 7, 17));
    spec.images.kind = ImageKind::Movie;
    spec.psf.model = PsfModel::SigmaXy;
    spec.psf.calibration.reset();
    spec.fitsJointly = spec.removesBackground = spec.measuresWidth = false;
    return spec;
}

std::vector<std::string> ZCalibrationTask::extraFiles() const
{
    return {astigmatismFileName, psfFileName};
}

ZCalibration calibrateZ(const ZCalibrationSpec& spec, const SpotFactories& kernels, RunContext& context)
{
    context.progress().announce("Opening");
    const int regionSize = spec.spots.regionSize.value_or(usualDepthRegion);
    auto [output, found, spots] = poolBeads(spec, regionSize, kernels, context);
    const Place stack{output.result.inputs.front().path};
    const double rangeNm = spec.rangeNm.value;
    if (found.usable.empty() && 2 * (rangeNm + 200) >= minSlices * std::abs(spec.stepNm) / spec.framesPerStep) {
        throw InputError(stack,
                         concat("no bead can be used. It has ", counted(static_cast<std::int64_t>(found.seen), "bead"),
                                " unsaturated in at least ", minSlices,
                                " slices. Such a bead must also turn from wide to tall as it goes through the focus, "
                                "and have no other within its detect.roi_size."));
    }
    context.progress().announce("Calibrating");
    std::vector<Bead> beads(found.usable.size());
    std::ranges::transform(found.usable, beads.begin(), [&, &fitted = spots](const BeadImages& bead) {
        return widthsOfBead(bead, fitted, regionSize);
    });
    const auto hasEnough = [&](const Bead& bead) {
        const auto isInRange = [&](const BeadWidths& slice) {
            return std::abs(slice.stageNm - bead.focusNm) <= rangeNm;
        };
        return std::cmp_greater_equal(std::ranges::count_if(bead.slices, isInRange), minSlices);
    };
    if (std::ranges::none_of(beads, hasEnough))
        spec.rangeNm.fail(concat("takes in fewer than ", minSlices, " slices. It and beads.step_nm are in nm."));
    const Defocus curves = fitDefocus(beads, rangeNm);
    Result& result = output.result;
    result.table = tableOf(beads, curves, rangeNm);
    const double misfit = misfitOf(TableRows(result.table));
    const std::string misses = concat("beads' widths miss the curves",
                                      std::isnan(misfit) ? "" : concat(" by ", roundedNumber(100 * misfit, 2), "%"));
    if (std::isnan(misfit) || misfit > 0.1)
        throw InputError(stack,
                         concat("the ", misses,
                                ". Each file must be one scan through the focus; check beads.frames_per_step, or try a "
                                "smaller beads.range_nm."),
                         "beads.range_nm");
    if (misfit > 0.05)
        context.progress().warn(
            concat("The ", misses, ", so z from the astigmatic model will be poor. Try a smaller beads.range_nm."));

    CalibrationLimits limits{spots.camera.pixelSizeNm(), {0, 0}, regionSize};
    for (std::size_t i = 0; i < beads.size(); ++i) {
        found.usable[i].focusNm = beads[i].focusNm;
        for (const BeadSlice& slice : found.usable[i].slices) {
            const double z = std::clamp(slice.stageNm - beads[i].focusNm, -rangeNm, rangeNm);
            limits.rangeNm = {std::min(limits.rangeNm[0], z), std::max(limits.rangeNm[1], z)};
        }
    }
    const DepthCurve depthCurve = depthCurveOf(found.usable, curves, spots, limits);
    if (depthCurve.trueNm.empty())
        throw InputError(stack,
                         "the beads' widths do not tell z near the focus. Is there a cylindrical lens in the path?");
    const CalibrationLimits astigmatic{
        limits.pixelNm, {depthCurve.trueNm.front(), depthCurve.trueNm.back()}, regionSize};
    result.files[astigmatismFileName] =
        [text = astigmatismText(curves, astigmatic, depthCurve)](const FileWriting& to) { to.file.append(text); };
    const PsfSpec psf{.model = PsfModel::Spline,
                      .astigmatism = astigmatismOf(curves),
                      .limits = limits,
                      .spline = splineOfBeads(found.usable, limits, spec.stepNm)};
    result.files[psfFileName] = [spline = psf.spline, text = astigmatismText(curves, limits, depthCurve)](
                                    const FileWriting& to) { writePsfFile(to.file, spline, text); };
    Json numbers;
    for (std::size_t i = 0; i < curves.size(); ++i)
        numbers[defocusKeys[i]] = curves[i];
    result.summary = {{"kind", "z_calibration"},      {"astigmatism", numbers},
                      {"beads", beads.size()},        {"beads_left_out", found.seen - beads.size()},
                      {"z_range_nm", limits.rangeNm}, {"astigmatic_z_range_nm", astigmatic.rangeNm},
                      {"median_misfit", misfit},      {"pixel_size_nm", limits.pixelNm},
                      {"roi_size", regionSize}};
    return {std::move(output), psf};
}

AnalysisOutput ZCalibrationTask::run(RunContext& context) const
{
    return calibrateZ(m_spec, m_kernels, context).output;
}

Facts calibrationHeadline(const Json& summary)
{
    const auto nm = [&summary](const char* key) { return roundedNumber(summary.at("astigmatism").at(key), 4) + " nm"; };
    return {{"Beads", concat(summary.at("beads").dump(), " used, ", summary.at("beads_left_out").dump(), " left out")},
            {"z", concat(roundedNumber(numberOrNan(summary.at("z_range_nm").at(0))), " to ",
                         roundedNumber(numberOrNan(summary.at("z_range_nm").at(1))), " nm")},
            {"Least widths", concat(nm("sigma_x_nm"), " in x, ", nm("sigma_y_nm"), " in y")},
            {"Focal offset and depth", concat(nm("gamma_nm"), ", ", nm("depth_nm"))},
            {"Median misfit", roundedNumber(100 * numberOrNan(summary.at("median_misfit")), 2) + "%"},
            {"To use", concat("give ", psfFileName, " as psf.calibration with psf.model spline, or ",
                              astigmatismFileName, " with astigmatic")}};
}

} // namespace warpfit::localize
