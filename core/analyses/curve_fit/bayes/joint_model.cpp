#include "core/analyses/curve_fit/bayes/joint_model.h"

#include "core/analyses/curve_fit/global/shared_values.h"
#include "core/base/text.h"

#include <numeric>

namespace warpfit::curve_fit {
namespace {

std::vector<int> valuesOf(const Parameter& parameter, const FitInput& input)
{
    std::vector<int> numbers(input.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return parameter.sharedBy ? valueNumbers(parameter, input) : numbers;
}

} // namespace

void JointModel::checkSize(const CurveModel& lone, const FitInput& input)
{
    std::int64_t unknowns = 0;
    for (const Parameter& parameter : lone.free)
        unknowns += std::ranges::max(valuesOf(parameter, input)) + 1;
    if (unknowns > maxParameters) {
        throw InputError({input.files.front().path},
                         concat("with shared parameters, method bayes takes at most ", maxParameters,
                                " unknowns in all, but the ", counted(input.size(), "curve"), " have ",
                                groupedNumber(unknowns), ". Use least_squares, or fewer curves."),
                         "method");
    }
}

JointModel::JointModel(const CurveModel& lone, const FitInput& input, const FitRows& rows)
    : m_lone(lone), m_input(input)
{
    for (std::int64_t curve = 0; curve < input.size(); ++curve) {
        if (rows.isFitted(curve))
            m_curves.push_back(curve);
    }
    m_unknowns.resize(m_curves.size());
    FitSpec spec = lone.spec;
    spec.derived.clear();
    spec.parameters.clear();
    for (int i = 0; i < lone.size(); ++i) {
        const std::vector<int> values = valuesOf(lone.free[i], input);
        ParameterChoice choice{lone.free[i].name, spec.parameters.size(), 0, concat("which ", lone.free[i].name)};
        std::map<int, int> unknownOfValue;
        for (std::size_t member = 0; member < m_curves.size(); ++member) {
            const auto [entry, isNew] =
                unknownOfValue.try_emplace(values[m_curves[member]], static_cast<int>(spec.parameters.size()));
            m_unknowns[member].push_back(entry->second);
            if (isNew) {
                Parameter& copy = spec.parameters.emplace_back(lone.free[i]);
                copy.name = concat(copy.name, " ", choice.count++);
                copy.sharedBy.reset();
                m_fitted.push_back(rows.quantity(m_curves[member], i)[FitRows::Value]);
            }
        }
        spec.constants.push_back(choice.constant);
        spec.choices.push_back(std::move(choice));
    }
    std::ranges::copy_if(lone.spec.parameters, std::back_inserter(spec.parameters),
                         [](const Parameter& one) { return one.fixed.has_value(); });
    m_model.emplace(std::move(spec));
}

LoadedCurves JointModel::load() const
{
    LoadedCurves loaded = m_input.load(m_curves, m_lone.spec);
    for (std::size_t member = 0; member < m_curves.size(); ++member) {
        for (std::size_t i = 0; i < m_unknowns[member].size(); ++i)
            loaded.parts[member].constants.push_back(m_unknowns[member][i] -
                                                     static_cast<double>(m_model->spec.choices[i].first));
    }
    return loaded;
}

} // namespace warpfit::curve_fit
