#include "core/analyses/xpcs/tasks/xpcs_tasks.h"

#include "core/analyses/xpcs/correlate/correlator.h"
#include "core/analyses/xpcs/correlate/maps_writer.h"
#include "core/analyses/xpcs/tasks/map_analysis.h"

#include <algorithm>

namespace warpfit::xpcs {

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
    const double seconds = clock.seconds() - context.dispatcher().record().startupSeconds;
    const MapSource source{movie->path.filename(), [&] { return found.fileLike(movie->emptyFile()); }};
    AnalysisOutput output = analyseMaps(m_spec, {source}, m_kernels, context);
    output.readSeconds += found.readSeconds;
    output.computeSeconds += seconds - found.readSeconds;
    output.result.inputs = movie->records(found.checksums);
    output.result.summary["pixels"] = movie->qmap.pixelCount();
    output.result.files[mapsFileName] = [movie, found](const FileWriting& to) {
        writeMapsFile(to.file, found.fileLike(movie->emptyFile()), movie->qmap, found.multiTau, to.stop);
    };
    return output;
}

} // namespace warpfit::xpcs
