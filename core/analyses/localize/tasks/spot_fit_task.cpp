#include "core/analyses/localize/tasks/spot_fit_task.h"

#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/tasks/spot_fitting.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"

namespace warpfit::localize {
namespace {

AnalysisOutput postprocessResult(const std::filesystem::path& path, const SpotFitSpec& spec, RunContext& context)
{
    const Stopwatch clock;
    Result earlier = readResultFile(path);
    const Json own = earlier.summary.value("result", Json());
    if (earlier.summary.value("analysis", Json()) != "localize" || !own.contains("status_counts"))
        throw InputError({path.string()}, "this result holds no fitted spots.", "input");
    const MergedJob merged = spec.mergedWith(parseYaml(earlier.job, path.string()));
    if (!merged.ignoredKeys.empty())
        context.progress().warn(concat("Ignored, because the input is a result whose spots are already fitted: ",
                                       join(merged.ignoredKeys, ", "), "."));
    AnalysisOutput output{.result = {.job = merged.yaml, .summary = own, .table = std::move(earlier.table)}};
    Result& result = output.result;
    for (Column& column : earlier.uncorrected)
        *std::ranges::find(result.table.columns, column.name, &Column::name) = std::move(column);
    std::uint64_t checksum = 0;
    for (std::int64_t number = 0; const Column& column : result.table.columns) {
        if (const auto* values = std::get_if<Numbers>(&column.values); values && !values->empty())
            checksum += imageChecksum(std::as_bytes(std::span(*values)), {number++, 1});
    }
    result.inputs = {{std::filesystem::absolute(path).string(), checksumText(checksum)}};
    result.summary["fits_per_s"] = nullptr;
    output.items = static_cast<std::int64_t>(result.table.rowCount());
    output.readSeconds = clock.seconds();
    context.dispatcher().stayOnHost("nothing is fitted");
    const Acquisition acquisition = Acquisition::of(own, result.table);
    checkPostprocessing(spec.postprocess, acquisition.model, acquisition.fieldNm, context);
    postprocessSpots(result, spec.postprocess, context);
    return output;
}

} // namespace

AnalysisOutput SpotFitTask::run(RunContext& context) const
{
    context.progress().announce("Opening");
    if (const std::optional<std::filesystem::path> earlier = earlierResultIn(m_spec.spots.images.input))
        return postprocessResult(*earlier, m_spec, context);
    LocalizeInput input = openInput(m_spec.spots, context.performance());
    context.progress().warn(input.warnings);
    const std::array<double, 2> fieldNm = fieldOf(input);
    checkPostprocessing(m_spec.postprocess, m_spec.spots.psf.model, fieldNm, context);
    AnalysisOutput output = fitSpots(input, fieldNm, m_kernels, context);
    postprocessSpots(output.result, m_spec.postprocess, context);
    return output;
}

std::vector<std::string> SpotFitTask::extraFiles() const
{
    return postprocessingFiles(m_spec.postprocess);
}

std::optional<std::filesystem::path> earlierResultIn(const InputList& input)
{
    const std::vector<Input> inputs = input.resolve();
    const auto isResult = [](const Input& one) {
        return !one.array && sniffFormat(one.path) == FileFormat::Hdf5 && isResultFile(one.path);
    };
    if (std::ranges::none_of(inputs, isResult))
        return std::nullopt;
    if (inputs.size() > 1)
        input.fail("names an earlier result, which must be the only input.");
    return inputs.front().path;
}

} // namespace warpfit::localize
