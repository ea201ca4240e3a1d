#include "core/analyses/curve_fit/global/shared_values.h"

#include "core/base/text.h"

#include <map>
#include <numeric>

namespace warpfit::curve_fit {

LinkedCurves LinkedCurves::sample(std::size_t perUnknown) const
{
    std::vector<std::size_t> users(parameters.size());
    for (const int unknown : unknowns)
        ++users[unknown];
    LinkedCurves some{.parameters = parameters};
    std::vector<std::size_t> seen(parameters.size());
    for (std::size_t member = 0; member < curves.size(); ++member) {
        bool isTaken = false;
        for (const int unknown : unknownsOf(member))
            isTaken = seen[unknown]++ * perUnknown % users[unknown] < perUnknown || isTaken;
        if (isTaken) {
            some.curves.push_back(curves[member]);
            std::ranges::copy(unknownsOf(member), std::back_inserter(some.unknowns));
        }
    }
    return some;
}

std::vector<int> valueNumbers(const Parameter& parameter, const FitInput& input)
{
    std::vector<int> numbers(input.size());
    if (parameter.sharedBy->empty())
        return numbers;
    const Column& condition = input.condition(*parameter.sharedBy);
    std::map<std::string, int> known;
    for (std::size_t curve = 0; curve < numbers.size(); ++curve) {
        const std::string value = condition.text(curve);
        if (value.empty() || (!condition.isText() && std::isnan(condition.number(curve)))) {
            throw InputError({input.files.front().path},
                             concat(parameter.name, " is shared by ", condition.name, ", but curve ", curve, " (",
                                    inQuotes(input.names.text(curve)),
                                    ") has no value of that. Leave it out with where."),
                             "parameters");
        }
        numbers[curve] = known.try_emplace(value, static_cast<int>(known.size())).first->second;
    }
    return numbers;
}

std::vector<LinkedCurves> linkCurves(const CurveModel& model, const FitInput& input)
{
    // The values of all the parameters are numbered together, and joined into sets by the curves that use them.
    std::vector<std::vector<int>> values;
    int count = 0;
    for (const Parameter& parameter : std::span(model.free).subspan(model.ownCount)) {
        std::vector<int>& own = values.emplace_back(valueNumbers(parameter, input));
        std::ranges::for_each(own, [count](int& number) { number += count; });
        count = std::ranges::max(own) + 1;
    }
    std::vector<int> parents(count);
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&parents](int value) {
        while (parents[value] != value)
            value = parents[value] = parents[parents[value]];
        return value;
    };
    for (std::int64_t curve = 0; curve < input.size(); ++curve) {
        for (const std::vector<int>& own : values)
            parents[rootOf(own[curve])] = rootOf(values.front()[curve]);
    }

    std::vector<LinkedCurves> sets;
    std::vector<int> setOfRoot(count, -1);
    std::vector<int> unknownOfValue(count, -1);
    for (std::int64_t curve = 0; curve < input.size(); ++curve) {
        int& number = setOfRoot[rootOf(values.front()[curve])];
        if (number < 0) {
            number = static_cast<int>(sets.size());
            sets.emplace_back();
        }
        LinkedCurves& set = sets[number];
        set.curves.push_back(curve);
        for (int parameter = model.ownCount; const std::vector<int>& own : values) {
            if (unknownOfValue[own[curve]] < 0) {
                unknownOfValue[own[curve]] = static_cast<int>(set.parameters.size());
                set.parameters.push_back(parameter);
            }
            set.unknowns.push_back(unknownOfValue[own[curve]]);
            ++parameter;
        }
        if (std::ssize(set.parameters) > maxLinkedValues) {
            throw InputError({input.files.front().path},
                             concat("the shared parameters link more than the limit of ",
                                    groupedNumber(maxLinkedValues),
                                    " values. Share them by conditions with fewer values."),
                             "parameters");
        }
    }
    return sets;
}

} // namespace warpfit::curve_fit
