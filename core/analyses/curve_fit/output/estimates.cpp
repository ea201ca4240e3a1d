#include "core/analyses/curve_fit/output/estimates.h"
#include "core/analyses/curve_fit/output/bands.h"

namespace warpfit::curve_fit {

void Quantity::set(std::int64_t curve, const DrawSummary& summary)
{
    using S = DrawSummary;
    constexpr std::array fields{&S::mean, &S::sd, &S::low, &S::high, &S::median, &S::rhat, &S::essBulk, &S::essTail};
    for (std::size_t i = 0; i < columns.size(); ++i)
        columns[i][curve] = isFinite(summary.*fields.at(i)) ? summary.*fields.at(i) : notANumber;
}

Estimates::Estimates(const FitSpec& spec, const FitInput& input) : statuses(input.size())
{
    const std::size_t count = statuses.size();
    const auto add = [&](const std::string& name, std::string unit) {
        quantities.push_back(
            {name, std::move(unit), std::vector(columnSuffixes(spec.isBayes).size(), Numbers(count, notANumber))});
    };
    const auto unitIn = [&input](const BuiltinParameter* builtin) {
        return builtin ? unitOf(*builtin, input.xUnit, input.yUnit) : "";
    };
    for (const Parameter& parameter : spec.parameters)
        add(parameter.name, unitIn(parameter.builtin));
    if (spec.isBayes)
        add(noiseName, spec.unitOfNoise(input.yUnit));
    firstDerived = static_cast<int>(quantities.size());
    for (const Derived& derived : spec.derived)
        add(derived.name, unitIn(derived.builtin));

    const std::size_t size = spec.parameters.size();
    arrays["covariance"] = {{count, size, size}, Numbers(count * size * size, notANumber)};
    if (spec.hasOrigin())
        arrays[originName] = {{count}, Numbers(count, notANumber), input.xUnit};
    if (!spec.predictAt.empty())
        tables["bands"] = emptyBandTable(spec, input.size(), input.xUnit, input.yUnit);
}

int Estimates::placeOf(const std::string& quantity) const
{
    return static_cast<int>(std::ranges::find(quantities, quantity, &Quantity::name) - quantities.begin());
}

std::vector<int> Estimates::placesOf(const CurveModel& model) const
{
    std::vector<int> places;
    places.reserve(model.free.size() + 1);
    for (const Parameter& parameter : model.free)
        places.push_back(placeOf(parameter.name));
    if (model.spec.isBayes && !model.spec.noiseSd.fixed)
        places.push_back(placeOf(noiseName));
    for (const Derived& derived : model.spec.derived)
        places.push_back(placeOf(derived.name));
    return places;
}

void Estimates::setKnown(const FitSpec& spec, std::span<const int> places, std::int64_t curve,
                         const double* freeCovariance)
{
    for (const Parameter& parameter : spec.parameters) {
        if (parameter.fixed)
            quantities[placeOf(parameter.name)].set(curve, {*parameter.fixed});
    }
    if (spec.isBayes && spec.noiseSd.fixed)
        quantities[placeOf(noiseName)].set(curve, {*spec.noiseSd.fixed});
    Array& covariance = arrays.at("covariance");
    const std::size_t size = covariance.shape.back();
    const std::span own = std::span(covariance.values).subspan(curve * size * size, size * size);
    std::ranges::fill(own, 0);
    for (const int i : places) {
        for (const int j : places)
            own[i * size + j] = *freeCovariance++;
    }
}

Result Estimates::result(const FitSpec& spec, const FitInput& input) &&
{
    Labels labels{{statusNames.begin(), statusNames.end()}};
    for (const Status status : statuses)
        labels.codes.push_back(static_cast<std::uint32_t>(status));
    if (spec.hasOrigin())
        extras.push_back({originName, input.xUnit, arrays.at(originName).values});
    if (input.stack) {
        std::array places{input.stack->pixels(), input.stack->pixels()};
        for (std::size_t curve = 0; curve < statuses.size(); ++curve) {
            places[0][curve] /= input.stack->shape().width;
            places[1][curve] %= input.stack->shape().width;
        }
        extras.insert(extras.end(), {{"row", "", std::move(places[0])}, {"column", "", std::move(places[1])}});
    }
    Result result{.table = input.table(std::move(labels), input.counts),
                  .tables = std::move(tables),
                  .arrays = std::move(arrays),
                  .inputs = input.files};
    std::vector<Column>& columns = result.table.columns;
    std::ranges::move(statistics, std::back_inserter(columns));

    constexpr std::size_t columnsWithUnit = 5;
    const std::vector<std::string> suffixes = columnSuffixes(spec.isBayes);
    for (Quantity& quantity : quantities) {
        for (std::size_t i = 0; i < suffixes.size(); ++i)
            columns.push_back({quantity.name + suffixes[i], i < columnsWithUnit ? quantity.unit : "",
                               std::move(quantity.columns[i])});
    }
    input.addExtras(result.table);
    for (Column& extra : extras) {
        if (std::ranges::count(columns, extra.name, &Column::name) == 0)
            columns.push_back(std::move(extra));
    }
    return result;
}

double estimateBytes(const FitSpec& spec, std::int64_t curves)
{
    const std::size_t size = spec.parameters.size();
    const std::size_t bandValues = spec.predictAt.empty() ? 0 : spec.predictAt.front().size() * (7 + spec.variables);
    return static_cast<double>(curves) *
           static_cast<double>((45 + 12 * (size + spec.derived.size()) + 2 * size * size + bandValues) *
                               sizeof(double));
}

} // namespace warpfit::curve_fit
