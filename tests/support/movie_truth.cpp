#include "tests/support/movie_truth.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace warpfit::test {

Agreement agreementOf(const TableRows& spots, const localize::SimulatedImages& movie)
{
    const Numbers frames = spots.numbers("frame");
    const Numbers x = spots.numbers("x_nm");
    const Numbers y = spots.numbers("y_nm");
    const auto counts = [&movie](double xNm, double yNm) {
        return std::min({xNm, yNm, 100 * movie.shape.width - xNm, 100 * movie.shape.height - yNm}) >= 400;
    };
    std::vector<std::tuple<double, std::size_t, const localize::TrueSpot*>> pairs;
    for (std::size_t row = 0; row < x.size(); ++row) {
        for (const localize::TrueSpot& spot : movie.spots.at(static_cast<std::size_t>(frames[row]))) {
            if (const double distance = std::hypot(x[row] - 100 * spot.x, y[row] - 100 * spot.y); distance < 250)
                pairs.emplace_back(distance, row, &spot);
        }
    }
    std::ranges::sort(pairs);
    Agreement found;
    std::vector<bool> isMatched(x.size());
    std::set<const localize::TrueSpot*> taken;
    for (const auto& [distance, row, spot] : pairs) {
        if (isMatched[row] || !taken.insert(spot).second)
            continue;
        isMatched[row] = true;
        if (!counts(100 * spot->x, 100 * spot->y))
            continue;
        const auto cell = [&spots, at = spots[row]](const char* name) { return spots.table().column(name).number(at); };
        found.rmseNm += distance * distance;
        found.coverage += std::abs(x[row] - 100 * spot->x) < 1.96 * cell("x_se_nm") ? 100 : 0;
        found.trueZ.push_back(spot->zNm);
        found.z.push_back(cell("z_nm"));
        found.zError.push_back(cell("z_se_nm"));
    }
    double truths = 0;
    for (const std::vector<localize::TrueSpot>& frame : movie.spots) {
        for (const localize::TrueSpot& spot : frame)
            truths += counts(100 * spot.x, 100 * spot.y) ? 1 : 0;
    }
    double surplus = 0;
    for (std::size_t row = 0; row < x.size(); ++row)
        surplus += !isMatched[row] && counts(x[row], y[row]) ? 1 : 0;
    const auto matches = static_cast<double>(found.z.size());
    found.jaccard = 100 * matches / (truths + surplus);
    found.surplus = 100 * surplus / truths;
    found.coverage /= matches;
    found.rmseNm = std::sqrt(found.rmseNm / matches);
    return found;
}

localize::MovieScene loneMolecule(int side, double margin, double photons, double zNm)
{
    return [=](std::int64_t /*frame*/, const localize::UniformSource& random) {
        const auto place = [&] { return margin + (side - 2 * margin) * random(); };
        return std::vector<localize::TrueSpot>{{place(), place(), zNm, photons}};
    };
}

localize::MovieScene withinDepth(double depthNm, localize::MovieScene scene)
{
    return [depthNm, flat = std::move(scene)](std::int64_t frame, const localize::UniformSource& random) {
        std::vector<localize::TrueSpot> spots = flat(frame, random);
        for (localize::TrueSpot& spot : spots)
            spot.zNm = 2 * depthNm * random() - depthNm;
        return spots;
    };
}

localize::Optics diffractingOptics(const localize::Aberrations& aberrations, double background)
{
    return {.background = background, .diffraction = std::make_shared<const localize::DiffractionPsf>(aberrations)};
}

void calibrateOnBeads(const Workspace& space, localize::Optics optics)
{
    optics.background = 10;
    space.writeImages("beads.npy", localize::beadStack(optics));
    space.run("{analysis: localize, task: calibrate_z, input: beads.npy, beads: {step_nm: 10}, camera: "
              "{pixel_size_nm: 100}, performance: {device: {preferred_device: cpu}}}");
    std::filesystem::remove_all(space.path("cal"));
    std::filesystem::rename(space.path("out"), space.path("cal"));
}

} // namespace warpfit::test
