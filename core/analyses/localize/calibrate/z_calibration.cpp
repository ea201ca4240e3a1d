#include "core/analyses/localize/calibrate/z_calibration.h"

#include "core/analyses/localize/calibrate/defocus_fit.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/localize/tasks/spot_fitting.h"
#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/math/statistics.h"
#include <algorithm>
#include <cmath>
#include <utility>

// Calibrates z from a stack of bead images. Every slice is fitted with free widths σx and σy, and the fits are linked
// into one track per bead. A bead's first focus estimate is the slice where |ln(σx/σy)| is least, between that
// logarithm's two extremes. defocus_fit.cpp then fits the curves and refines the foci.
//
// The selection rules are tuning choices. A fit joins a track within 2 pixels of it. A bead needs 10 slices, a smoothed
// ln(σx/σy) that reaches both −0.1 and 0.1, and no other bead within 0.8 of a region's side. A median relative misfit
// above 5% gives a warning.

namespace warpfit::localize {
namespace {

constexpr std::size_t minSlices = 10;

struct Track {
    double x = 0; ///< where it was last seen
    double y = 0;
    Bead bead;
};

/// Follows each bead from slice to slice. A bead that was detected twice in a slice counts once.
std::vector<Track> tracksOf(const Table& fits, const ZCalibrationSpec& spec, double pixelNm)
{
    const Integers good = okRows(fits);
    const TableRows rows(fits, &good);
    const auto both = [&rows](const char* x, const char* y) { return std::array{rows.numbers(x), rows.numbers(y)}; };
    const auto places = both("x_nm", "y_nm");
    const auto widths = both("sigma_x_nm", "sigma_y_nm");
    const auto errors = both("sigma_x_se_nm", "sigma_y_se_nm");
    const Numbers frames = rows.numbers("frame");
    std::vector<Track> tracks;
    for (std::size_t i = 0; i < good.size(); ++i) {
        auto track = std::ranges::find_if(tracks, [&](const Track& one) {
            return square(one.x - places[0][i]) + square(one.y - places[1][i]) < square(2 * pixelNm);
        });
        if (track == tracks.end())
            track = tracks.emplace(tracks.end());
        const auto frame = static_cast<std::int64_t>(frames[i]);
        if (!track->bead.slices.empty() && track->bead.slices.back().frame == frame)
            continue;
        track->x = places[0][i];
        track->y = places[1][i];
        track->bead.slices.push_back({frame,
                                      spec.stepNm * std::floor(frames[i] / spec.framesPerStep),
                                      {widths[0][i], widths[1][i]},
                                      {errors[0][i], errors[1][i]}});
    }
    std::erase_if(tracks, [](const Track& track) { return track.bead.slices.size() < minSlices; });
    return tracks;
}

/// Estimates the stage position at which the bead turns from wide to tall, or back. Returns nothing if it does not
/// turn.
std::optional<double> focusOf(const Bead& bead)
{
    Numbers shapes; // the logarithm of the ratio of the widths, as the median of three slices
    for (std::size_t i = 1; i + 1 < bead.slices.size(); ++i) {
        const auto shape = [&](std::size_t at) {
            return std::log(bead.slices[at].width[0] / bead.slices[at].width[1]);
        };
        shapes.push_back(median(Numbers{shape(i - 1), shape(i), shape(i + 1)}));
    }
    const auto [tallest, widest] = std::ranges::minmax_element(shapes);
    if (*tallest > -0.1 || *widest < 0.1)
        return std::nullopt;
    const auto roundest = std::ranges::min_element(std::min(tallest, widest), std::max(tallest, widest), {},
                                                   [](double shape) { return std::abs(shape); });
    return bead.slices[roundest - shapes.begin() + 1].stageNm;
}

/// The beads that pass through the focus and have no other bead in their region.
std::vector<Bead> usableBeads(const std::vector<Track>& tracks, double regionNm)
{
    std::vector<Bead> beads;
    for (const Track& track : tracks) {
        const auto isClose = [&](const Track& other) {
            return std::max(std::abs(other.x - track.x), std::abs(other.y - track.y)) < 0.8 * regionNm;
        };
        if (const auto focus = focusOf(track.bead); focus && std::ranges::count_if(tracks, isClose) == 1)
            beads.push_back({track.bead.slices, *focus});
    }
    return beads;
}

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

} // namespace

SpotSpec beadFittingSpec(SpotSpec spec)
{
    spec.images.planes.joinsStacks = true;
    std::vector<std::string> ignored;
    const ImageShape shape =
        openSeries(spec.images, spec.images.input.resolve(), !spec.images.input.isPlural, ignored).shape();
    spec.regionSize = spec.regionSize.value_or(std::clamp(std::min(shape.width, shape.height), 7, 17));
    spec.images.kind = ImageKind::Movie;
    spec.psf.model = PsfModel::SigmaXy;
    spec.psf.calibration.reset();
    return spec;
}

std::vector<std::string> ZCalibrationTask::extraFiles() const
{
    return {calibrationFileName};
}

AnalysisOutput ZCalibrationTask::run(RunContext& context) const
{
    context.progress().announce("Opening");
    LocalizeInput input = openInput(beadFittingSpec(m_spec.spots), context.performance());
    context.progress().warn(input.warnings);
    AnalysisOutput output = fitSpots(input, fieldOf(input), m_kernels, context);
    Result& result = output.result;
    const double pixelNm = input.spec.camera.pixelSizeNm();
    const std::vector<Track> tracks = tracksOf(result.table, m_spec, pixelNm);
    std::vector<Bead> beads = usableBeads(tracks, input.setup.detect.regionSize * pixelNm);
    const Place stack{input.series.files().front().path.string()};
    if (beads.empty()) {
        throw InputError(stack, concat("no bead can be used. One must be unsaturated in at least ", minSlices,
                                       " slices (", tracks.size(),
                                       " are), have no other within its detect.roi_size, and turn from wide to tall as "
                                       "it goes through the focus."));
    }
    const double rangeNm = m_spec.rangeNm.value;
    const auto isInRange = [&](const BeadWidths& slice) {
        return std::abs(slice.stageNm - beads.front().focusNm) <= rangeNm;
    };
    if (std::cmp_less(std::ranges::count_if(beads.front().slices, isInRange), minSlices))
        m_spec.rangeNm.fail(concat("takes in fewer than ", minSlices, " slices. It and beads.step_nm are in nm."));
    const Defocus curves = fitDefocus(beads, rangeNm);
    result.table = tableOf(beads, curves, rangeNm);
    const TableRows rows(result.table);
    const double misfit = misfitOf(rows);
    if (std::isnan(misfit) || misfit > 0.05)
        context.progress().warn(concat("The beads' widths miss the curves by ", roundedNumber(100 * misfit, 2),
                                       "%, so z will be poor. Try a smaller beads.range_nm."));
    Json numbers;
    for (std::size_t i = 0; i < curves.size(); ++i)
        numbers[defocusKeys[i]] = curves[i];
    result.files[calibrationFileName] = [curves](const FileWriting& to) { to.file.append(astigmatismText(curves)); };
    result.summary = {{"kind", "z_calibration"},
                      {"astigmatism", numbers},
                      {"beads", beads.size()},
                      {"beads_left_out", tracks.size() - beads.size()},
                      {"z_range_nm", {quantile(rows.numbers("z_nm"), 0), quantile(rows.numbers("z_nm"), 1)}},
                      {"median_misfit", misfit},
                      {"pixel_size_nm", pixelNm}};
    return output;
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
            {"To use", concat("give ", calibrationFileName, " as psf.calibration, with psf.model astigmatic")}};
}

} // namespace warpfit::localize
