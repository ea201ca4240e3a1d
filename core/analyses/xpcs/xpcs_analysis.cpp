#include "core/analyses/xpcs/xpcs_analysis.h"

#include "core/analyses/xpcs/input/selection.h"
#include "core/analyses/xpcs/output/headline.h"
#include "core/analyses/xpcs/settings/homodyne.h"
#include "core/analyses/xpcs/settings/xpcs_schema.h"
#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/analyses/xpcs/tasks/xpcs_tasks.h"
#include "core/analyses/xpcs/xpcs_workloads.h"
#include "core/base/text.h"

namespace warpfit::xpcs {
namespace {

constexpr const char* flowJob =
#include "examples/xpcs_shear.inc"
    ;

constexpr const char* framesJob =
#include "examples/xpcs_frames.inc"
    ;

/// Rings of equal area, whose q therefore grows with the root of their number.
QMap exampleQMap()
{
    return concentricRings(64, {0.003, 0.0052, 0.0067, 0.0079, 0.009, 0.01}, 2);
}

void writeShearedRing(const std::filesystem::path& path)
{
    SimulatedMaps maps = SimulatedMaps::ring(12, 400, 30);
    maps.experiment.isHomodyneForm = false;
    maps.truth = {4000, -0.4, 300, 2e-4, -0.5, 1e-5, 4};
    maps.scalings = {{1, 0.22}, {1.002, 0.25}, {0.999, 0.27}};
    writeApsFile(path, maps.file());
}

class XpcsAnalysis final : public Analysis {
public:
    explicit XpcsAnalysis(MapFactories::Factory gpuKernels) : m_kernels{cpuMapKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override { return {"xpcs", "XPCS", "analysis: xpcs\nmodel: static\n"}; }
    [[nodiscard]] const Schema& schema() const override { return xpcsSchema(); }

    [[nodiscard]] std::optional<Translation> translate(const Node& file,
                                                       const std::filesystem::path& folder) const override
    {
        return translateHomodyne(file, folder);
    }

    [[nodiscard]] std::unique_ptr<const Task> parse(const Settings& settings) const override
    {
        XpcsSpec spec = xpcsSpecOf(settings);
        if (std::optional<CorrelationSpec> correlation = spec.correlation)
            return std::make_unique<CorrelateTask>(std::move(spec), std::move(*correlation), m_kernels);
        return std::make_unique<FitTask>(std::move(spec), m_kernels);
    }

    [[nodiscard]] std::vector<std::string> companionFiles() const override { return {g2FileName}; }

    [[nodiscard]] std::vector<Warning> unusedKeys(const Settings& settings) const override
    {
        return unusedParameters(settings);
    }
    [[nodiscard]] Facts headline(const Result& result) const override { return xpcsHeadline(result); }

    [[nodiscard]] std::vector<Example> examples() const override
    {
        return {{"xpcs_shear",
                 "Speckle from a sheared suspension",
                 "How diffusion and shear slow down, from a ring of twelve two-time maps.",
                 flowJob,
                 {{"maps.hdf", writeShearedRing}}},
                {"xpcs_frames",
                 "From detector frames to rates",
                 "How fast a colloid's speckle decays at six values of q, from 500 frames.",
                 framesJob,
                 {{"frames.h5",
                   [](const std::filesystem::path& path) { writeBrownianFrames(path, exampleQMap(), 500, 4000); }},
                  {"qmap.hdf", [](const std::filesystem::path& path) { writeQMapFile(path, exampleQMap()); }}}}};
    }

    [[nodiscard]] std::vector<Workload> workloads() const override { return xpcsWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& path,
                                                    const tables::ReadOptions& /*options*/) const override
    {
        if (!mayHoldMaps(path))
            return std::nullopt;
        const MapFile file = openMapFile(path, {});
        Json facts = {{"layout", layoutName(file.layout)},
                      {"maps", file.bins.size()},
                      {"frames", file.frames},
                      {"dt", file.dt ? Json(*file.dt) : Json()}};
        if (file.placing == Placing::Listed && (file.layout == MapLayout::Npy || file.layout == MapLayout::Npz))
            return Inspection{{{"layout", layoutName(file.layout)}}, false};
        if (!file.hasMaps()) {
            facts.update(Json{{"maps", 0}, {"frames", nullptr}, {"lags", file.multiTau.lags.size()}});
            facts["suggested"]["model"] = "g2";
        }
        if (file.placing != Placing::Stored)
            return Inspection{facts, true, true};
        facts["rings"] = ringsOf(file.bins);
        for (const Bin& bin : file.bins) {
            facts["q"].push_back(bin.q);
            facts["phi"].push_back(wrapped(bin.phi));
        }
        if (facts["rings"].size() > 1 && file.hasMaps())
            facts["suggested"]["q"] = parseNumber(roundedNumber(facts["rings"].front(), 5)).value_or(0);
        return Inspection{facts, true, true};
    }

private:
    MapFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeXpcsAnalysis(MapFactories::Factory gpuKernels)
{
    return std::make_unique<XpcsAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::xpcs
