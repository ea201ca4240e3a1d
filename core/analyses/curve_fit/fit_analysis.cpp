#include "core/analyses/curve_fit/fit_analysis.h"

#include "core/analyses/curve_fit/fit_examples.h"
#include "core/analyses/curve_fit/fit_workloads.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/analyses/curve_fit/output/parameter_maps.h"
#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/analyses/curve_fit/tasks/curve_fit_task.h"
#include "core/base/text.h"
#include "core/io/images/image_file.h"
#include "core/tables/table_file.h"
#include "core/tables/units.h"

namespace warpfit::curve_fit {
namespace {

/// The keys of a first job for the file: for a rheometer's flow curve, its columns and a model.
Json suggestionFor(const tables::TableFile& file)
{
    for (const tables::DataTable& table : file.tables) {
        const auto first = [&](std::string_view unit, const char* name) -> const tables::DataColumn* {
            if (const auto named = table.named(name); named.size() == 1)
                return named.front();
            const auto found = std::ranges::find_if(table.columns, [&](const tables::DataColumn& column) {
                return unit == "1/s" ? column.unit == unit : tables::conversion(column.unit, unit).has_value();
            });
            return found == table.columns.end() ? nullptr : &*found;
        };
        const tables::DataColumn* rate = first("1/s", "shear rate");
        const tables::DataColumn* viscosity = first("Pa·s", "viscosity");
        if (const tables::DataColumn* stress = first("Pa", "stress"); rate && (viscosity || stress))
            return {{"x", rate->name},
                    {"y", (viscosity ? viscosity : stress)->name},
                    {"model", viscosity ? "power_law" : "herschel_bulkley"}};
        if (const tables::DataColumn* temperature = first("K", "temperature");
            temperature && viscosity && file.tables.size() == 1)
            return {{"x", temperature->name}, {"y", viscosity->name}, {"model", "arrhenius"}};
    }
    return Json::object();
}

class CurveFitAnalysis final : public Analysis {
public:
    explicit CurveFitAnalysis(CurveFactories::Factory gpuKernels) : m_kernels{cpuCurveKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override
    {
        return {"curve_fit", "Curve fitting", "analysis: curve_fit\nmodel: exponential\n"};
    }
    [[nodiscard]] const Schema& schema() const override { return fitSchema(); }

    [[nodiscard]] std::unique_ptr<const Task> parse(const Settings& settings) const override
    {
        settings.checkPresence();
        return std::make_unique<CurveFitTask>(curveFitSpecOf(settings), m_kernels);
    }

    [[nodiscard]] Offers offers(const Settings& settings) const override
    {
        Offers offers;
        for (const CurveFitSpec spec = curveFitSpecOf(settings); const Parameter& parameter : spec.fit.parameters)
            offers["parameters"].push_back({parameter.name, parameter.name});
        return offers;
    }

    [[nodiscard]] std::vector<std::string> companionFiles() const override
    {
        return {bandsFileName, comparisonFileName, mapsFileName};
    }
    [[nodiscard]] Facts headline(const Result& result) const override { return fitHeadline(result); }
    [[nodiscard]] std::vector<Example> examples() const override { return fitExamples(); }
    [[nodiscard]] std::vector<Workload> workloads() const override { return fitWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& path,
                                                    const tables::ReadOptions& options) const override
    {
        if (isCameraFile(path))
            return std::nullopt;
        const bool isArrays = tables::holdsArrays(path);
        const tables::TableFile file = isArrays ? tables::TableFile() : tables::readTables(path, options);
        Inspection inspection{isArrays ? tables::describeArrays(path) : tables::describeTables(file)};
        inspection.facts.emplace("suggested", suggestionFor(file));
        return inspection;
    }

private:
    CurveFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeCurveFitAnalysis(CurveFactories::Factory gpuKernels)
{
    return std::make_unique<CurveFitAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::curve_fit
