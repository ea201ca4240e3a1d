#include "core/analyses/xpcs/correlate/correlator.h"

#include "core/analyses/xpcs/correlate/multi_tau.h"
#include "core/base/text.h"

#include <algorithm>
#include <utility>

// Two-time needs all the frames of a bin at once, so the movie is read once for each group of bins that fits in half of
// the memory, and multi-tau works on the same samples. Multi-tau alone takes the frames a few spells at a time, and
// reads the movie again only if the state of all the pixels does not fit.

namespace warpfit::xpcs {
namespace {

/// Ranks must agree on the groups, so each takes the least memory that any has.
std::size_t commonBudget(const RunContext& context)
{
    std::size_t budget = context.performance().hostBudgetBytes;
    if (Peers* peers = context.peers()) {
        BlockOutput own;
        appendValue(own, budget);
        shareOut(
            *peers, peers->rankInfo().ranks, 1, context.stopToken(), [&own](std::int64_t /*rank*/) { return own; },
            [&budget](std::int64_t /*rank*/, const BlockOutput& output) {
                std::size_t other = 0;
                BlockReader(output).read(other);
                budget = std::min(budget, other);
            });
    }
    return budget;
}

} // namespace

MapFile Correlations::fileLike(MapFile empty) const
{
    if (maps)
        empty.open = [maps = maps](int map) -> MapReader { return std::bind_front(&PatchFile::read, maps, map); };
    else
        empty.multiTau = multiTau;
    return empty;
}

Correlator::Correlator(const Movie& movie, bool twoTime, bool multiTau)
    : m_movie(movie), m_twoTime(twoTime), m_multiTau(multiTau), m_layout(movie.qmap, twoTime)
{
}

StagePlan Correlator::plan() const
{
    const std::int64_t pixels = std::ssize(m_layout.pixels);
    if (m_twoTime)
        return twoTimePlan(m_movie, std::ssize(m_layout.sections), pixels / std::ssize(m_layout.sections));
    return MultiTauCorrelator::planFor(pixels, m_movie.frames.count, sampleBytes(m_movie.images.shape().type));
}

std::vector<IndexRange> Correlator::groupsFor(std::size_t tileBytes, const RunContext& context) const
{
    const std::size_t most = commonBudget(context) / 2 / tileBytes;
    const int largest = std::ranges::max(m_layout.sections, {}, &PixelLayout::Section::tiles).tiles;
    context.requireMemory(1.25 * static_cast<double>(largest * tileBytes),
                          m_twoTime ? "with correlate.two_time, all the frames of the largest bin"
                                    : "the multi-tau correlator");
    std::vector<IndexRange> groups{{0, 1}};
    for (std::int64_t section = 1; section < std::ssize(m_layout.sections); ++section) {
        if (IndexRange& last = groups.back();
            std::cmp_less_equal(m_layout.tilesOf({last.first, last.count + 1}).count, most))
            ++last.count;
        else
            groups.push_back({section, 1});
    }
    return groups;
}

Correlations Correlator::run(const MapFactories& kernels, RunContext& context, bool wantsChecksums) const
{
    const std::int64_t frames = m_movie.frames.count;
    const std::size_t each = sampleBytes(m_movie.images.shape().type);
    constexpr std::size_t usualBytes = std::size_t{32} << 20U;
    const auto spells = static_cast<std::int64_t>(
        std::clamp<std::size_t>(usualBytes / (m_layout.pixels.size() * each * spellFrames), 4, 32));
    const std::int64_t held = m_twoTime ? frames : std::min(frames, spells * spellFrames);
    MultiTauCorrelator multiTau(m_layout, m_multiTau ? frames : 0);
    const std::vector<IndexRange> groups =
        groupsFor(held * each * tilePixels + (held < frames ? multiTau.stateBytes() : 0), context);
    const auto maps = m_twoTime ? std::make_shared<PatchFile>(frames, context.scratchFolder()) : nullptr;

    context.dispatcher().selectDevice(plan());
    Correlations found{.maps = maps};
    Progress& progress = context.progress();
    progress.begin(m_twoTime ? "Reading" : "Correlating", "frames", m_twoTime ? 0 : std::ssize(groups) * frames);
    for (std::int64_t done = 0; const IndexRange& sections : groups) {
        Histories histories(m_movie, m_layout, m_layout.tilesOf(sections), static_cast<int>(held));
        for (std::int64_t first = 0; first < frames; first += held) {
            const IndexRange some{first, std::min(held, frames - first)};
            const Stopwatch clock;
            const FrameNotes notes = histories.read(some, context, wantsChecksums && sections.first == 0);
            if (sections.first == 0)
                found.notes.add(notes);
            found.readSeconds += clock.seconds();
            if (m_multiTau)
                multiTau.take(histories, sections, some, kernels, context);
            if (!maps)
                progress.setDone(done += some.count);
        }
        if (maps)
            multiplyFrames(m_movie, m_layout, histories, sections, *maps, kernels, context);
    }
    if (m_multiTau)
        found.multiTau = multiTau.result();
    return found;
}

void requireRoomForMaps(const Movie& movie, const CorrelationSpec& spec, const std::filesystem::path& folder)
{
    const char* advice = " Choose fewer frames, or set it to false.";
    if (movie.frames.count > maxMapFrames)
        spec.twoTime.fail(
            concat("takes at most ", maxMapFrames, " frames, but there are ", movie.frames.count, ".", advice));
    // They are held in a nameless file and in the checkpoint while maps.h5 is written.
    const double bytes = 3 * PatchFile::bytesPerMap(static_cast<int>(movie.frames.count)) *
                         static_cast<double>(movie.qmap.filledBins().size());
    std::error_code ignored;
    if (const auto room = static_cast<double>(std::filesystem::space(folder, ignored).available); bytes > room)
        spec.twoTime.fail(concat("needs ", byteSize(bytes), " of disk for the maps of ", movie.frames.count,
                                 " frames, but only ", byteSize(room), " are free.", advice));
}

} // namespace warpfit::xpcs
