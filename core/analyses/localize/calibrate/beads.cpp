#include "core/analyses/localize/calibrate/beads.h"

#include "core/analyses/localize/output/spot_table.h"
#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <Eigen/Cholesky>
#include <algorithm>

// Links the fits of a stack's slices into one track for each bead. A bead's first focus estimate is the slice where
// |ln(σx/σy)| is least, between that logarithm's two extremes.
//
// The selection rules are tuning choices. A fit joins a track within 2 pixels of it. A bead needs 10 slices, a smoothed
// ln(σx/σy) that reaches both −0.1 and 0.1, and near its focus no other spot within 0.8 of a region's side that has a
// tenth of its photons. At most 100 beads of a stack are used.

namespace warpfit::localize {
namespace {

constexpr double nearFocusNm = 200;

struct Sighting {
    std::int64_t frame;
    double stageNm;
    std::array<double, 2> placePx;
    double shape; ///< the logarithm of the ratio of the widths
    double photons;
};
using Track = std::vector<Sighting>;

double stageOf(std::int64_t frame, const ZCalibrationSpec& spec)
{
    return spec.stepNm * std::floor(static_cast<double>(frame) / spec.framesPerStep);
}

/// Follows each bead from slice to slice. A bead that was detected twice in a slice counts once.
std::vector<Track> tracksOf(const LocalizeInput& stack, const Table& fits, const ZCalibrationSpec& spec)
{
    const double pixelNm = stack.spec.camera.pixelSizeNm();
    const auto& frames = std::get<Integers>(fits.column("frame").values);
    std::vector<Track> tracks;
    for (const std::int64_t row : okRows(fits)) {
        const auto cell = [&](const char* column) { return fits.column(column).number(row); };
        const Sighting seen{frames[row],
                            stageOf(frames[row], spec),
                            {cell("x_nm") / pixelNm - stack.origin().x, cell("y_nm") / pixelNm - stack.origin().y},
                            std::log(cell("sigma_x_nm") / cell("sigma_y_nm")),
                            cell("photons")};
        const auto track = std::ranges::find_if(tracks, [&](const Track& one) {
            return square(one.back().placePx[0] - seen.placePx[0]) + square(one.back().placePx[1] - seen.placePx[1]) <
                   4;
        });
        if (track == tracks.end())
            tracks.push_back({seen});
        else if (track->back().frame != seen.frame)
            track->push_back(seen);
    }
    std::erase_if(tracks, [](const Track& track) { return track.size() < minSlices; });
    return tracks;
}

/// Estimates the stage position at which the bead turns from wide to tall, or back. Returns nothing if it does not
/// turn.
std::optional<double> focusOf(const Track& track)
{
    Numbers shapes;
    for (std::size_t i = 1; i + 1 < track.size(); ++i)
        shapes.push_back(median(Numbers{track[i - 1].shape, track[i].shape, track[i + 1].shape}));
    const auto [tallest, widest] = std::ranges::minmax_element(shapes);
    if (*tallest > -0.1 || *widest < 0.1)
        return std::nullopt;
    const auto roundest = std::ranges::min_element(std::min(tallest, widest), std::max(tallest, widest), {},
                                                   [](double shape) { return std::abs(shape); });
    return track[roundest - shapes.begin() + 1].stageNm;
}

/// The medians of the sightings near a stage position, which are NaN if there are none.
Sighting typicalNear(const Track& track, double stageNm)
{
    std::array<Numbers, 3> values;
    for (const Sighting& seen : track) {
        if (std::abs(seen.stageNm - stageNm) > nearFocusNm)
            continue;
        values[0].push_back(seen.placePx[0]);
        values[1].push_back(seen.placePx[1]);
        values[2].push_back(seen.photons);
    }
    return {0, stageNm, {median(values[0]), median(values[1])}, 0, median(values[2])};
}

/// Where the beads are in focus that pass through it and have no other bead in their region.
std::vector<Sighting> loneBeads(const std::vector<Track>& tracks, int regionSize)
{
    constexpr std::size_t maxBeads = 100;
    std::vector<Sighting> beads;
    for (const Track& track : tracks) {
        const std::optional<double> focusNm = focusOf(track);
        if (!focusNm || beads.size() == maxBeads)
            continue;
        const Sighting own = typicalNear(track, *focusNm);
        const auto disturbs = [&](const Track& other) {
            const auto isClose = [&](const Sighting& seen) {
                return std::abs(seen.placePx[0] - own.placePx[0]) < 0.8 * regionSize &&
                       std::abs(seen.placePx[1] - own.placePx[1]) < 0.8 * regionSize;
            };
            return &other != &track && isClose(other.front()) &&
                   typicalNear(other, *focusNm).photons > 0.1 * own.photons;
        };
        if (std::ranges::none_of(tracks, disturbs))
            beads.push_back(own);
    }
    return beads;
}

/// The edge's pixels stand in for those beyond it.
Pixels squareAround(const Pixels& image, const std::array<double, 2>& placePx, int side)
{
    const auto index = [side](double centre, Eigen::Index i, Eigen::Index length) {
        return std::clamp<Eigen::Index>(static_cast<Eigen::Index>(std::floor(centre)) - side / 2 + i, 0, length - 1);
    };
    return Pixels::NullaryExpr(side, side, [&](Eigen::Index y, Eigen::Index x) {
        return image(index(placePx[1], y, image.rows()), index(placePx[0], x, image.cols()));
    });
}

/// Scales each slice to the light that the bead had at its focus. Defocus loses as much light from the square on either
/// side, so what differs between the sides is bleaching.
void undoBleaching(BeadImages& bead)
{
    const auto count = std::ssize(bead.slices);
    Eigen::MatrixX3d terms(count, 3);
    Eigen::VectorXd logs(count);
    for (Eigen::Index i = 0; i < count; ++i) {
        const double microns = (bead.slices[i].stageNm - bead.focusNm) / 1000;
        terms.row(i) << 1, microns, square(microns);
        logs[i] = std::log((bead.slices[i].photons.cast<double>() - bead.background).sum());
    }
    const double rate = (terms.transpose() * terms).ldlt().solve(terms.transpose() * logs)[1];
    if (!std::isfinite(rate) || terms.col(1).minCoeff() > -0.3 || terms.col(1).maxCoeff() < 0.3)
        return;
    const auto background = static_cast<float>(bead.background);
    for (Eigen::Index i = 0; i < count; ++i) {
        Pixels& photons = bead.slices[i].photons;
        photons = background + (photons - background) * static_cast<float>(std::exp(-rate * terms(i, 1)));
    }
}

} // namespace

FoundBeads beadsOf(const LocalizeInput& stack, const Table& fits, const ZCalibrationSpec& spec, int side,
                   const std::stop_token& stop)
{
    const std::vector<Track> tracks = tracksOf(stack, fits, spec);
    const std::vector<Sighting> lone = loneBeads(tracks, stack.setup.detect.regionSize);
    FoundBeads found{std::vector<BeadImages>(lone.size()), tracks.size()};
    std::vector<std::vector<float>> nearFocus(lone.size());
    for (std::int64_t frame = stack.images.first; frame < stack.images.end() && !lone.empty(); ++frame) {
        throwIfStopped(stop);
        const Pixels image = SampledImage(stack, frame).photons(stack.setup.camera);
        for (std::size_t i = 0; i < lone.size(); ++i) {
            const double distanceNm = std::abs(stageOf(frame, spec) - lone[i].stageNm);
            if (distanceNm > spec.rangeNm.value + nearFocusNm)
                continue;
            Pixels square = squareAround(image, lone[i].placePx, side);
            if (distanceNm <= nearFocusNm)
                nearFocus[i].insert(nearFocus[i].end(), square.data(), square.data() + square.size());
            if (square.allFinite())
                found.usable[i].slices.push_back({frame, stageOf(frame, spec), std::move(square)});
        }
    }
    for (std::size_t i = 0; i < lone.size(); ++i) {
        BeadImages& bead = found.usable[i];
        for (std::size_t axis = 0; axis < 2; ++axis)
            bead.offsetPx[axis] = lone[i].placePx[axis] - std::floor(lone[i].placePx[axis]) - 0.5;
        bead.focusNm = lone[i].stageNm;
        bead.background = median(nearFocus[i]);
        bead.photons = lone[i].photons;
    }
    std::erase_if(found.usable, [](const BeadImages& bead) { return bead.slices.size() < minSlices; });
    std::ranges::for_each(found.usable, undoBleaching);
    return found;
}

} // namespace warpfit::localize
