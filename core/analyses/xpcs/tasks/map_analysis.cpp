#include "core/analyses/xpcs/tasks/map_analysis.h"

#include "core/analyses/xpcs/g2/g2_fit.h"
#include "core/analyses/xpcs/output/result_builder.h"
#include "core/analyses/xpcs/tasks/ring_fit.h"
#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::xpcs {
namespace {

double meanQOf(const Selection& ring)
{
    const std::vector<Bin>& bins = ring.experiment.bins;
    double excess = 0; // over the first, so that equal values keep their digits
    for (const Bin& bin : bins)
        excess += bin.q - bins.front().q;
    return bins.front().q + excess / static_cast<double>(bins.size());
}

/// Every bin of a file but those of `taken`.
Selection restOf(const MapFile& file, SelectionSpec spec, const Selection& taken)
{
    spec.angles.value.reset();
    if (file.placing == Placing::Stored)
        spec.rings.value = {.isPlural = true};
    const Selection all = joined(selectRings(spec, file));
    Selection rest = all;
    rest.maps.clear();
    rest.experiment.bins.clear();
    for (std::size_t i = 0; i < all.maps.size(); ++i) {
        if (std::ranges::count(taken.maps, all.maps[i]) == 0) {
            rest.maps.push_back(all.maps[i]);
            rest.experiment.bins.push_back(all.experiment.bins[i]);
        }
    }
    return rest;
}

std::vector<G2Curve> curvesOfMaps(const MapStore& store)
{
    std::vector<G2Curve> curves(store.surveys().size());
    for (std::size_t map = 0; map < curves.size(); ++map)
        curves[map] = curveOfMap(store, map);
    return curves;
}

class MapAnalysis {
public:
    MapAnalysis(const XpcsSpec& spec, const std::vector<MapSource>& sources, const MapFactories& kernels,
                RunContext& context)
        : m_spec(spec), m_sources(sources), m_kernels(kernels), m_context(context),
          m_builder(sources.size(), !spec.correlation && (sources.size() > 1 || spec.input.isPlural))
    {
    }

    AnalysisOutput run()
    {
        const Stopwatch clock;
        // A bad file is found before any is fitted.
        m_context.progress().announce("Opening");
        std::size_t maps = 0;
        for (const MapSource& source : m_sources)
            maps += checkSelection(m_spec, source.open());
        // All pictures together have about 1.6 million cells at most.
        m_pictureSide = static_cast<int>(std::clamp(std::sqrt(1.6e6 / static_cast<double>(maps)), 16.0, 512.0));
        m_output.readSeconds = clock.seconds();
        const double startup = m_context.dispatcher().record().startupSeconds;
        std::vector<InputRecord> inputs;
        for (const MapSource& source : m_sources) {
            m_checksum = 0;
            analyse(source);
            if (!source.path.empty())
                inputs.push_back({source.path, checksumText(m_checksum)});
        }
        m_output.computeSeconds =
            clock.seconds() - m_output.readSeconds - (m_context.dispatcher().record().startupSeconds - startup);
        m_output.result = std::move(m_builder).result();
        m_output.result.inputs = std::move(inputs);
        return std::move(m_output);
    }

private:
    void warn(const std::string& subject, const std::vector<std::string>& warnings) const
    {
        for (const std::string& warning : warnings)
            m_context.progress().warn(subject + warning);
    }

    void analyse(const MapSource& source)
    {
        const MapFile file = source.open();
        const std::string subject = m_sources.size() > 1 ? source.name + ": " : "";
        std::vector<Selection> parts = selectRings(m_spec.selection, file);
        const Selection all = joined(parts);
        warn(subject, all.warnings);
        if (!m_spec.fitsMaps())
            parts = {all};
        m_fitCount = static_cast<double>(m_sources.size() * parts.size());
        std::vector<Findings> found;
        for (const Selection& part : parts) {
            const bool isLast = &source == &m_sources.back() && &part == &parts.back();
            std::optional<Findings> findings =
                file.hasMaps() ? ofMaps(source, file, part, isLast, parts.size() > 1) : ofMultiTau(file, part);
            const std::string ring = parts.size() > 1 ? concat("At q ", roundedNumber(meanQOf(part), 4), ": ") : "";
            warn(subject + ring,
                 findings ? findings->warnings : std::vector<std::string>{"The ring has no values, and was left out."});
            if (findings)
                found.push_back(described(std::move(*findings), file, part));
        }
        if (found.empty())
            throw InputError({file.path.string()}, "the selected rings have no values but zeros or NaN.");
        m_builder.addFile(source.name, std::move(found), m_spec.fitsMaps() && m_spec.selection.rings.value.isPlural);
        if (m_spec.correlation)
            tabulate(source, file, restOf(file, m_spec.selection, all));
    }

    void tabulate(const MapSource& source, const MapFile& file, const Selection& selection)
    {
        if (selection.maps.empty())
            return;
        m_builder.addCurves(file.hasMaps() ? curvesOfMaps(read(source, file, selection, false))
                                           : curvesOfMultiTau(file, selection));
    }

    [[nodiscard]] Findings described(Findings findings, const MapFile& file, const Selection& part)
    {
        Json summary = m_spec.description;
        summary.update(Json{{"layout", layoutName(file.layout)},
                            {"correlation", file.hasMaps() ? "two_time" : "multi_tau"},
                            {"dt", part.experiment.dt},
                            {"frames", part.experiment.frames > 0 ? Json(part.experiment.frames) : Json()},
                            {"maps", part.maps.size()}});
        if (m_spec.fitsMaps())
            summary.update(Json{{"q", meanQOf(part)}, {"start_time", part.experiment.startTime}});
        summary.update(findings.summary);
        m_output.items += summary.at("points").get<std::int64_t>();
        findings.summary = std::move(summary);
        return findings;
    }

    [[nodiscard]] Findings ofMultiTau(const MapFile& file, const Selection& selection)
    {
        Findings findings = m_spec.model.value ? fitG2OfMultiTau(file, selection, m_spec.g2, m_context)
                                               : Findings{.curves = curvesOfMultiTau(file, selection)};
        for (const G2Curve& curve : findings.curves)
            m_checksum += checksumOf(std::as_bytes(std::span(curve.values)), curve.number);
        findings.summary["points"] = file.multiTau.lags.size() * selection.maps.size();
        return findings;
    }

    /// Gives nothing for blank maps that `mayBeBlank`.
    [[nodiscard]] std::optional<Findings> ofMaps(const MapSource& source, const MapFile& file,
                                                 const Selection& selection, bool isLast, bool mayBeBlank)
    {
        const MapStore store = read(source, file, selection, m_spec.model.value.has_value());
        for (const MapStore::Survey& survey : store.surveys())
            m_checksum += survey.checksum;
        if (store.points() == 0 && mayBeBlank)
            return std::nullopt;
        Findings findings;
        if (m_spec.fitsMaps()) {
            findings = fitRing(store, m_spec.fit, m_kernels, m_context, isLast);
        } else if (m_spec.model.value) {
            findings = fitG2OfMaps(store, m_spec.g2, m_context);
        } else {
            findings.curves = curvesOfMaps(store);
            addPictures(findings, store, m_context, {});
        }
        const std::vector<std::string> skipped = store.warnings();
        findings.warnings.insert(findings.warnings.begin(), skipped.begin(), skipped.end());
        findings.summary.update(
            Json{{"points", store.points()}, {"strategy", store.resident() ? "standard" : "streaming"}});
        return findings;
    }

    /// Maps are held in memory only if `isReadAgain`.
    [[nodiscard]] MapStore read(const MapSource& source, MapFile file, const Selection& selection, bool isReadAgain)
    {
        const Performance& performance = m_context.performance();
        const Experiment& experiment = selection.experiment;
        const double bytes = MapStore::bytesFor(file, experiment);
        const auto budget = static_cast<double>(performance.hostBudgetBytes);
        if (isReadAgain && performance.loadsAllInput())
            m_context.requireMemory(bytes, "with performance.strategy_override standard, the input");
        const bool isResident = isReadAgain && (performance.loadsAllInput() ||
                                                (performance.reading != Reading::Streaming && bytes <= 0.7 * budget));
        const double readers = std::min<double>(performance.threads, static_cast<double>(selection.maps.size()));
        if (file.openUnpacked &&
            (!isResident || bytes + (readers + 1) * static_cast<double>(file.readerBytes) > budget))
            file.open = file.openUnpacked;

        if (const FitSpec& fit = m_spec.fit; m_spec.fitsMaps()) {
            // The device is chosen for all the passes to come.
            StagePlan plan =
                Passes::planFor(experiment, file.isDouble ? 8 : 4, isResident, fit.samples() ? fit.sampler.chains : 1);
            plan.repeats = m_fitCount * (fit.samples() ? 5.0 * (fit.sampler.warmup + fit.sampler.draws) : 6);
            m_context.dispatcher().selectDevice(plan);
        }

        const Stopwatch clock;
        m_context.progress().begin(concat("Reading ", source.name), "", 0);
        MapStore store(std::move(file), selection, {isResident, m_pictureSide, performance.threads, m_context.peers()},
                       m_context.stopToken());
        m_output.readSeconds += clock.seconds();
        return store;
    }

    const XpcsSpec& m_spec;
    const std::vector<MapSource>& m_sources;
    const MapFactories& m_kernels;
    RunContext& m_context;
    ResultBuilder m_builder;
    AnalysisOutput m_output;
    int m_pictureSide = 0;
    double m_fitCount = 1;
    std::uint64_t m_checksum = 0; ///< of what has been read from the current source
};

} // namespace

std::size_t checkSelection(const XpcsSpec& spec, const MapFile& file)
{
    if (spec.fitsMaps() && !file.hasMaps() && !spec.correlation)
        spec.model.fail(concat("is ", spec.description.at("model").get<std::string>(),
                               ", which fits two-time maps, but ", file.path.filename().string(),
                               " has only multi-tau results. Fit those with model g2."));
    return joined(selectRings(spec.selection, file)).maps.size();
}

AnalysisOutput analyseMaps(const XpcsSpec& spec, const std::vector<MapSource>& sources, const MapFactories& kernels,
                           RunContext& context)
{
    return MapAnalysis(spec, sources, kernels, context).run();
}

} // namespace warpfit::xpcs
