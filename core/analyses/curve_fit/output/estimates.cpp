#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/output/bands.h"

namespace warpfit::curve_fit {

Estimates::Estimates(const CurveModel& model, const curves::CurveInput& input) : statuses(input.curves.size())
{
    const FitSpec& spec = model.spec;
    const std::size_t count = statuses.size();
    const auto add = [&](const Parameter& parameter, std::string unit) {
        if (!parameter.fixed)
            freeQuantities.push_back(static_cast<int>(quantities.size()));
        quantities.push_back({parameter.name, std::move(unit), std::vector<DrawSummary>(count)});
    };
    for (const Parameter& parameter : spec.parameters)
        add(parameter, parameter.builtin ? unitOf(*parameter.builtin, input.xUnit, input.yUnit) : "");
    if (spec.isBayes)
        add(spec.noiseSd, spec.unitOfNoise(input.yUnit));
    firstDerived = static_cast<int>(quantities.size());
    for (const Derived& derived : spec.derived)
        quantities.push_back({derived.name, "", std::vector<DrawSummary>(count)});

    const std::size_t size = spec.parameters.size();
    covariance = {{count, size, size}, Numbers(count * size * size, notANumber)};
    if (!spec.predictAt.empty())
        tables["bands"] = emptyBandTable(spec, input.curves.size(), input.xUnit, input.yUnit);
}

void Estimates::setKnown(const CurveModel& model, std::int64_t curve, std::span<const double> freeCovariance)
{
    const std::vector<Parameter>& parameters = model.spec.parameters;
    const std::size_t size = parameters.size();
    for (std::size_t i = 0; i < static_cast<std::size_t>(firstDerived); ++i) {
        if (const std::optional<double> fixed = (i < size ? parameters[i] : model.spec.noiseSd).fixed)
            quantities[i].values[curve].mean = *fixed;
    }
    const std::span own = std::span(covariance.values).subspan(curve * size * size, size * size);
    std::ranges::fill(own, 0);
    for (int i = 0; i < model.size(); ++i) {
        for (int j = 0; j < model.size(); ++j)
            own[freeQuantities[i] * size + freeQuantities[j]] = freeCovariance[i * model.size() + j];
    }
}

Result Estimates::result(const FitSpec& spec, const curves::CurveInput& input) &&
{
    Labels labels{{statusNames.begin(), statusNames.end()}};
    for (const Status status : statuses)
        labels.codes.push_back(static_cast<std::uint32_t>(status));
    Integers counts(statuses.size());
    for (std::int64_t curve = 0; curve < input.curves.size(); ++curve)
        counts[curve] = input.curves[curve].count;
    Result result{.table = input.table(std::move(labels), std::move(counts)),
                  .tables = std::move(tables),
                  .arrays = std::move(draws),
                  .inputs = input.files};
    std::vector<Column>& columns = result.table.columns;
    std::ranges::move(statistics, std::back_inserter(columns));

    using S = DrawSummary;
    constexpr std::array fields{&S::mean, &S::sd, &S::low, &S::high, &S::median, &S::rhat, &S::essBulk, &S::essTail};
    constexpr std::size_t fieldsWithUnit = 5;
    const std::vector<std::string> suffixes = columnSuffixes(spec.isBayes);
    for (const Quantity& quantity : quantities) {
        for (std::size_t i = 0; i < suffixes.size(); ++i) {
            Numbers values(statuses.size());
            std::ranges::transform(quantity.values, values.begin(), [&](const S& one) {
                return isFinite(one.*fields[i]) ? one.*fields[i] : notANumber;
            });
            columns.push_back(
                {quantity.name + suffixes[i], i < fieldsWithUnit ? quantity.unit : "", std::move(values)});
        }
    }
    input.addExtras(result.table);
    result.arrays["covariance"] = std::move(covariance);
    return result;
}

double estimateBytes(const FitSpec& spec, std::int64_t curves)
{
    const std::size_t size = spec.parameters.size();
    const std::size_t bandValues = spec.predictAt.empty() ? 0 : spec.predictAt.front().size() * (7 + spec.variables);
    return static_cast<double>(curves) *
           static_cast<double>((30 + 16 * (size + spec.derived.size()) + 2 * size * size + bandValues) *
                               sizeof(double));
}

} // namespace warpfit::curve_fit
