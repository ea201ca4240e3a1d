#include "core/analyses/localize/tasks/spot_fit_task.h"

#include "core/analyses/localize/input/movie_sets.h"
#include "core/analyses/localize/input/spot_import.h"
#include "core/analyses/localize/output/separate_movies.h"
#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/survey/survey.h"
#include "core/analyses/localize/tasks/spot_fitting.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"

namespace warpfit::localize {
namespace {

void postprocessTimed(AnalysisOutput& output, const PostprocessSpec& spec, RunContext& context)
{
    const Stopwatch clock;
    postprocessSpots(output.result, spec, context);
    output.computeSeconds += clock.seconds();
}

/// For spots that were not fitted in this run.
void postprocessTable(AnalysisOutput& output, const PostprocessSpec& spec, RunContext& context)
{
    Result& result = output.result;
    context.dispatcher().stayOnHost("nothing is fitted");
    result.summary["fits_per_s"] = nullptr;
    const Acquisition acquisition = Acquisition::of(result.summary, result.table);
    if (spec.exportsPicasso && std::isnan(acquisition.pixelNm))
        spec.exports.fail(concat("names Picasso, whose format counts in pixels. Give ", pixelSizeKey, "."));
    checkPostprocessing(spec, acquisition.model, acquisition.fieldNm, context);
    postprocessTimed(output, spec, context);
}

/// Has `work(i)` give the output of each source, and joins them.
AnalysisOutput forEachSource(const std::vector<std::string>& names, RunContext& context,
                             const std::function<AnalysisOutput(std::size_t)>& work)
{
    AnalysisOutput whole;
    std::vector<NamedResult> movies;
    for (std::size_t i = 0; i < names.size(); ++i) {
        context.progress().setSubject(names[i]);
        AnalysisOutput part = work(i);
        addCostsAndInputs(whole, part);
        movies.push_back({names[i], std::move(part.result)});
    }
    context.progress().setSubject({});
    std::vector<InputRecord> inputs = std::move(whole.result.inputs);
    whole.result = joinedMovies(std::move(movies));
    whole.result.inputs = std::move(inputs);
    return whole;
}

AnalysisOutput postprocessResult(const std::filesystem::path& path, const SpotFitSpec& spec, RunContext& context)
{
    const Stopwatch clock;
    Result earlier = readResultFile(path);
    const double readSeconds = clock.seconds();
    const Json own = earlier.summary.value("result", Json());
    if (earlier.summary.value("analysis", Json()) != "localize" || !own.contains("status_counts"))
        throw InputError({path.string()}, "this result holds no fitted spots.", "input");
    const MergedJob merged = spec.mergedWith(parseYaml(earlier.job, path.string()));
    if (!merged.ignoredKeys.empty())
        context.progress().warn(concat("Ignored, because the input is a result whose spots are already fitted: ",
                                       join(merged.ignoredKeys, ", "), "."));
    std::uint64_t checksum = 0;
    const auto redo = [&](Result movie) {
        const Json summary = movie.summary.at("result");
        AnalysisOutput output{.result = {.summary = summary, .table = fittedSpotsOf(std::move(movie))}};
        for (std::int64_t number = 0; const Column& column : output.result.table.columns) {
            if (const auto* values = std::get_if<Numbers>(&column.values); values && !values->empty())
                checksum += imageChecksum(std::as_bytes(std::span(*values)), {number++, 1});
        }
        output.items = static_cast<std::int64_t>(output.result.table.rowCount());
        postprocessTable(output, spec.postprocess, context);
        return output;
    };
    const std::vector<std::string> sources = sourcesOf(own);
    AnalysisOutput output =
        sources.empty() ? redo(std::move(earlier))
                        : forEachSource(sources, context, [&](std::size_t i) { return redo(movieOf(earlier, i)); });
    output.result.job = merged.yaml;
    output.result.inputs = {{std::filesystem::absolute(path).string(), checksumText(checksum)}};
    output.readSeconds = readSeconds;
    return output;
}

AnalysisOutput postprocessImport(const std::filesystem::path& path, const SpotFitSpec& spec, RunContext& context)
{
    const Stopwatch clock;
    ImportedSpots spots = importSpots(path, spec.spots.camera.pixelNm, context.stopToken());
    context.progress().warn(spots.warnings);
    if (!spec.fittingKeys.empty())
        context.progress().warn(concat("Ignored, because the input is a table whose spots are already fitted: ",
                                       join(spec.fittingKeys, ", "), "."));
    const Json summary =
        summarizeFits(spots.table, {spots.acquisition, spots.acquisition.frames.count}, context.progress());
    AnalysisOutput output{.result = {.summary = summary, .table = std::move(spots.table), .inputs = spots.inputs}};
    output.items = static_cast<std::int64_t>(output.result.table.rowCount());
    output.readSeconds = clock.seconds();
    postprocessTable(output, spec.postprocess, context);
    return output;
}

/// `files` are one movie, one stack of regions, or one table.
AnalysisOutput localizeFiles(const InputList& files, const SpotFitSpec& spec, const SpotFactories& kernels,
                             RunContext& context, bool isLast)
{
    context.progress().announce("Opening");
    if (const std::vector<Input> inputs = files.resolve(); holdsForeignSpots(inputs.front())) {
        if (inputs.size() > 1)
            files.fail("names a table of spots and other files. To take each on its own, set data.separate.");
        return postprocessImport(inputs.front().path, spec, context);
    }
    SpotSpec spots = spec.spots;
    spots.images.input = files;
    LocalizeInput input = surveyInput(spots, context.performance(), context.stopToken());
    context.progress().warn(input.warnings);
    const std::array<double, 2> fieldNm = fieldOf(input);
    checkPostprocessing(spec.postprocess, spots.psf.model, fieldNm, context);
    AnalysisOutput output = fitSpots(input, fieldNm, kernels, context, isLast);
    postprocessTimed(output, spec.postprocess, context);
    return output;
}

std::vector<std::string> namesOf(const std::vector<MovieSet>& sets)
{
    std::vector<std::string> names(sets.size());
    std::ranges::transform(sets, names.begin(), &MovieSet::name);
    return names;
}

} // namespace

AnalysisOutput SpotFitTask::run(RunContext& context) const
{
    context.progress().announce("Opening");
    const ImageSpec& images = m_spec.spots.images;
    if (const std::optional<std::filesystem::path> earlier = earlierResultIn(images.input))
        return postprocessResult(*earlier, m_spec, context);
    declareFilesOf(images, context);
    if (!m_spec.separatesMovies)
        return localizeFiles(images.input, m_spec, m_kernels, context, true);
    const std::vector<MovieSet> sets = movieSetsOf(images);
    return forEachSource(namesOf(sets), context, [&](std::size_t i) {
        return localizeFiles(sets[i].files, m_spec, m_kernels, context, i + 1 == sets.size());
    });
}

std::vector<std::string> SpotFitTask::extraFiles() const
{
    std::vector<std::string> files = postprocessingFiles(m_spec.postprocess);
    if (files.empty())
        return files;
    std::vector<std::string> sources;
    if (const std::optional<std::filesystem::path> earlier = earlierResultIn(m_spec.spots.images.input))
        sources = sourcesOf(readResultSummary(*earlier).value("result", Json::object()));
    else if (m_spec.separatesMovies)
        sources = namesOf(movieSetsOf(m_spec.spots.images));
    std::vector<std::string> named;
    for (const std::string& source : sources)
        std::ranges::transform(files, std::back_inserter(named), std::bind_front(fileOfSource, source));
    return sources.empty() ? files : named;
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
