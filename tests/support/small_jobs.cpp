#include "tests/support/small_jobs.h"

#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/base/text.h"
#include "tests/support/curve_jobs.h"

namespace warpfit::test {
namespace {

std::string spotJob(const Workspace& space, const std::string& kind, std::uint64_t seed)
{
    using namespace localize;
    const Optics optics{.seed = seed};
    SimulatedImages images = kind == "regions"
                                 ? simulateRegions({3100, 7, 7, SampleType::F32}, optics, {.photons = 1000})
                                 : simulateMovie({40, 48, 48, SampleType::U16}, optics, scatteredSpots(48, 2, 1000));
    if (kind == "late movie")
        std::fill_n(images.samples.begin(), 30 * images.shape.imageBytes(), std::byte{0});
    space.writeImages("images.npy", images);
    return "{analysis: localize, input: images.npy, camera: {pixel_size_nm: 100}}";
}

} // namespace

std::string smallJob(const Workspace& space, const std::string& kind, std::uint64_t seed)
{
    if (kind == "regions" || kind.ends_with("movie"))
        return spotJob(space, kind, seed);
    if (kind == "maps") {
        xpcs::SimulatedMaps maps = xpcs::SimulatedMaps::ring(4, 90, 30);
        maps.seed = seed;
        xpcs::writeApsFile(space.path("maps.hdf"), maps.file());
        return "{analysis: xpcs, input: maps.hdf, gap: 2e6, shear_form: homodyne, model: laminar_flow}";
    }
    if (kind == "frames" || kind == "multi-tau") {
        const xpcs::QMap qmap = xpcs::concentricRings(32, {0.003, 0.004, 0.005}, 2);
        xpcs::writeBrownianFrames(space.path("frames.h5"), qmap, 150, 10'000.0 + static_cast<double>(seed % 1000));
        xpcs::writeQMapFile(space.path("qmap.hdf"), qmap);
        return concat(
            "{analysis: xpcs, task: correlate, input: frames.h5, qmap: qmap.hdf, dt: 1, correlate: {two_time: ",
            kind == "frames" ? "true" : "false", "}}");
    }
    if (kind == "pipeline")
        return concat("{analysis: transform, ", writeDecays(space, 3, 20'000, seed),
                      ", steps: [gaussian: {sigma: 2}, derivative, normalize]}");
    if (kind == "fits" || kind == "long fit")
        return fitJob(writeDecays(space, kind == "fits" ? 600 : 1, kind == "fits" ? 20 : 17'000, seed) +
                      ", model: exponential");
    if (kind == "posterior")
        return fitJob(writeDecays(space, 1, 20, seed) + ", model: exponential, method: bayes, parameters: {a: {min: 0, "
                                                        "max: 9}, tau: {min: 0, max: 9}, c: {min: 0, max: 9}}, "
                                                        "sampler: {chains: 32, warmup: 100, draws: 100}");
    const std::map<std::string, std::string> trials{
        {"continuous", "n_sims: 40000, priors: {effect: 'student_t(3,0,1)'}"},
        {"binary", "n_sims: 3000, model: binary"},
        {"mcmc", "n_sims: 64, engine: mcmc, mcmc: {chains: 1, warmup: 100, draws: 300}"},
        {"training", "task: train, priors: {effect: 'normal(0,1)'}, neural: {n_total: [100, 300], steps: 4}"}};
    return concat(
        "{analysis: power, type_one_error: false, design: {n_total: 200}, truth: {effect: 0.4, covariate: 0.5}, seed: ",
        seed, ", ", trials.at(kind), "}");
}

} // namespace warpfit::test
