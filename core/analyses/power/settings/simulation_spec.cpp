#include "core/analyses/power/settings/simulation_spec.h"

#include "core/base/text.h"

#include <numeric>

namespace warpfit::power {
namespace {

/// Rounding can merge two looks at any size below the inverse of their distance, so each of those is tried.
void checkSmallSizes(const Study& study, std::size_t index)
{
    const SearchSpec& search = study.search();
    const Settings own = study.variations().settingsOf(index);
    Numbers gaps = own.has("design.looks.fractions") ? own.numbers("design.looks.fractions") : Numbers{1};
    if (search.isOfEvents && own.has("design.looks.events")) {
        gaps = own.numbers("design.looks.events");
        std::ranges::transform(gaps, gaps.begin(), [last = gaps.back()](double events) { return events / last; });
    }
    std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
    const std::int64_t last = std::llround(
        std::clamp(1 / std::ranges::min(gaps), static_cast<double>(search.low), static_cast<double>(search.high)));
    for (std::int64_t size = search.low; size <= last; size += search.step)
        static_cast<void>(study.candidate(index, size));
}

bool isAdjustable(const Settings& settings, const std::string& key)
{
    if (!runSpecOf(settings).simulates())
        return false;
    const Study study(settings);
    const std::string group = key.substr(0, key.rfind('.'));
    const bool isVaried = std::ranges::any_of(
        study.variations().keys(), [&](const std::string& other) { return other.starts_with(key) || other == group; });
    if (isVaried || (settings.has(group) && settings.root().find(group)->isList()))
        return false;
    if (key == "design.n_total")
        return !study.isSearch() && !settings.has("design.looks.patients");
    if (settings.has(group + ".predictive"))
        return false;
    return group != "decision.efficacy" || !study.calibratedAlpha();
}

} // namespace

SimulationSpec simulationSpecOf(const Settings& settings)
{
    SimulationSpec spec{.study = Study(settings),
                        .pilotSets = settings.placeOf(settings.has("columns.by") ? "columns.by" : "input")};
    for (std::size_t index = 0; index < spec.study.size(); ++index) {
        static_cast<void>(spec.study.condition(index));
        if (spec.study.isSearch())
            checkSmallSizes(spec.study, index);
    }
    if (needsPilot(settings))
        spec.pilot = pilotSpecOf(settings);
    spec.ignoresInput = settings.has("input") && !spec.pilot;
    if (const std::optional<NamedNetwork> network = spec.network())
        static_cast<void>(network->check(spec.study));
    return spec;
}

Settings previewSettings(const Settings& settings, std::int64_t trials)
{
    const Node no = Node::plain("false");
    return settings.with({{"n_sims", Node::plain(concat(trials))},
                          {"engine", Node::plain("auto")},
                          {"audit", {}},
                          {"store", no},
                          {"summaries", no},
                          {"type_one_error", no}});
}

Node adjustableValue(const Settings& settings, const std::string& key)
{
    return isAdjustable(settings, key) ? settings.value(key) : Node();
}

} // namespace warpfit::power
