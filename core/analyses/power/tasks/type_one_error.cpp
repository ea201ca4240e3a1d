#include "core/analyses/power/tasks/type_one_error.h"

#include "core/analyses/power/settings/design/nulls.h"
#include "core/base/text.h"

namespace warpfit::power {

std::vector<TypeOneError> typeOneErrors(const std::vector<TrialCondition>& conditions,
                                        const std::vector<std::string>& keys, const std::vector<Tally>& tallies,
                                        const RunOptions& options, TrialRunner& runner)
{
    std::map<std::string, TypeOneError> worst;
    for (std::size_t i = 0; i < tallies.size(); ++i) {
        if (isOwnNull(conditions[i]))
            worst.try_emplace(keys[i], TypeOneError{tallies[i], nullsOf(conditions[i]).front().margin});
    }
    std::vector<TrialCondition> nulls;
    std::vector<std::pair<TypeOneError*, double>> places;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        const auto [entry, isNew] = worst.try_emplace(keys[i]);
        for (Null& null : isNew ? nullsOf(conditions[i]) : std::vector<Null>()) {
            nulls.push_back(std::move(null.condition));
            places.emplace_back(&entry->second, null.margin);
        }
    }
    for (std::size_t i = 0; Tally & tally : runner.runWithNonbinding(nulls, options, "Simulating the null")) {
        const auto [error, margin] = places[i++];
        if (error->tally.trials == 0 ||
            std::pair(tally.nonbinding(), margin) > std::pair(error->tally.nonbinding(), error->margin))
            *error = {std::move(tally), margin};
    }
    std::vector<TypeOneError> errors(keys.size());
    std::ranges::transform(keys, errors.begin(), [&worst](const std::string& key) { return worst.at(key); });
    return errors;
}

std::vector<TypeOneError> typeOneErrors(const Study& study, const std::vector<TrialCondition>& conditions,
                                        const std::vector<Tally>& tallies, TrialRunner& runner)
{
    if (!study.run().wantsTypeOneError)
        return {};
    std::vector<std::string> keys(conditions.size());
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        const Look& last = conditions[i].looks.back();
        keys[i] = concat(study.nullKey(i), conditions[i].design.schedule.patients, " ", double{last.target}, " ",
                         double{last.tailThresholds[0]}, " ", exactNumber(conditions[i].factor));
    }
    const RunOptions& own = study.run().options;
    return typeOneErrors(conditions, keys, tallies, {.trials = std::min(own.trials, maxNullTrials), .seed = own.seed},
                         runner);
}

} // namespace warpfit::power
