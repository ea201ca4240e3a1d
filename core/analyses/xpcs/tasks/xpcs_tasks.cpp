#include "core/analyses/xpcs/tasks/xpcs_tasks.h"

#include "core/analyses/xpcs/correlate/correlator.h"
#include "core/analyses/xpcs/correlate/maps_writer.h"
#include "core/analyses/xpcs/tasks/map_analysis.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::xpcs {
namespace {

/// Throws InputError if blank frames would spoil the fit. A map only skips them.
void judgeFrames(const Movie& movie, const Correlations& found, bool hasModel, Progress& progress)
{
    const auto some = [](const std::vector<std::int64_t>& frames) {
        return concat(counted(std::ssize(frames), "frame"), " between frames ", frames.front(), " and ", frames.back());
    };
    if (!found.notes.saturated.empty())
        progress.warn(concat("A pixel is saturated, at 65535, in ", some(found.notes.saturated),
                             ". Mask such pixels in the q-map, since one can outweigh its whole bin."));
    // In very dim light a frame may well have no photon.
    const bool isLit = movie.litShare * static_cast<double>(movie.qmap.pixelCount()) > 25;
    if (found.notes.blank.empty() || found.multiTau.lags.empty() || !isLit)
        return;
    const std::string problem =
        concat("there is no light in ", some(found.notes.blank), ", which distorts the multi-tau result.");
    if (hasModel && !found.maps)
        throw InputError({movie.path.string()},
                         problem + " Choose frames without them, or set correlate.two_time to true.");
    progress.warn(concat("In ", movie.path.filename().string(), ", ", problem));
}

} // namespace

AnalysisOutput FitTask::run(RunContext& context) const
{
    const std::vector<Input> inputs = m_spec.input.resolve();
    std::map<std::string, int> filesOfName;
    for (const Input& input : inputs)
        ++filesOfName[input.path.filename()];
    std::vector<MapSource> sources;
    sources.reserve(inputs.size());
    for (const Input& input : inputs) {
        sources.push_back({filesOfName[input.path.filename()] > 1 ? input.path : input.path.filename(),
                           [&input, &context] { return openMapFile(input, context.scratchFolder()); },
                           input.fullName()});
    }
    if (!m_spec.fitsMaps())
        context.dispatcher().stayOnHost("model g2 is fitted on the host");
    return analyseMaps(m_spec, sources, m_kernels, context);
}

AnalysisOutput CorrelateTask::run(RunContext& context) const
{
    const Stopwatch clock;
    context.progress().announce("Opening");
    const auto movie = std::make_shared<const Movie>(openMovie(m_spec, m_correlation));
    context.progress().warn(movie->warnings);
    // A bad choice of rings is found before the work.
    checkSelection(m_spec, movie->emptyFile());
    if (m_correlation.twoTime.value)
        requireRoomForMaps(*movie, m_correlation, context.scratchFolder());

    const Correlations found =
        Correlator(*movie, m_correlation.twoTime.value, m_correlation.multiTau).run(m_kernels, context, true);
    context.finishReading();
    judgeFrames(*movie, found, m_spec.model.value.has_value(), context.progress());
    const double seconds = clock.seconds() - context.dispatcher().record().startupSeconds;
    const MapSource source{movie->path.filename(), [&] { return found.fileLike(movie->emptyFile()); }};
    AnalysisOutput output = analyseMaps(m_spec, {source}, m_kernels, context);
    output.readSeconds += found.readSeconds;
    output.computeSeconds += seconds - found.readSeconds;
    output.result.inputs = movie->records(found.notes.checksums);
    output.result.summary["pixels"] = movie->qmap.pixelCount();
    output.result.files[mapsFileName] = [movie, found](const FileWriting& to) {
        writeMapsFile(to.file, found.fileLike(movie->emptyFile()), movie->qmap, found.multiTau, to.stop);
    };
    return output;
}

} // namespace warpfit::xpcs
