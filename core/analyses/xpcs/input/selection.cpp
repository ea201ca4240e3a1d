#include "core/analyses/xpcs/input/selection.h"

#include "core/base/text.h"
#include <algorithm>
#include <cmath>
#include <map>

namespace warpfit::xpcs {
namespace {

bool isPlaced(const Bin& bin)
{
    return bin.q > 0 && std::isfinite(bin.q) && std::isfinite(bin.phi);
}

std::string listed(const Numbers& values)
{
    constexpr std::size_t maxListed = 40;
    std::vector<std::string> texts;
    for (const double value : std::span(values).first(std::min(values.size(), maxListed)))
        texts.push_back(roundedNumber(value, 4));
    return join(texts, ", ") + (values.size() > maxListed ? " and more" : "");
}

bool isWithin(double phi, const std::array<double, 2>& range)
{
    constexpr double slack = 1e-4; // angles may be stored as float
    const auto above = [&range](double angle) { return wrapped(angle - range[0] + slack - 180) + 180; };
    return std::abs(range[1] - range[0]) >= 360 || above(phi) <= above(range[1]) + slack;
}

class Selector {
public:
    Selector(const SelectionSpec& spec, const MapFile& file) : m_spec(spec), m_file(file)
    {
        Experiment& experiment = m_common.experiment;
        experiment.isFlow = spec.isFlow;
        experiment.isHomodyneForm = spec.isHomodyneForm;
        experiment.gap = spec.gap;
        m_common.minLag = spec.minLag.value;
        if (file.frames > 0)
            chooseFrames();
        else
            checkMultiTau();
        m_bins = placedBins(spec, file);
        chooseRings();
        chooseAngles();
        chooseTime();
    }

    [[nodiscard]] std::vector<Selection> selections() const
    {
        std::vector<Selection> all(m_rings.size(), m_common);
        for (std::size_t ring = 0; ring < all.size(); ++ring) {
            all[ring].maps = m_rings[ring];
            for (const int map : m_rings[ring])
                all[ring].experiment.bins.push_back({m_bins[map].q, wrapped(m_bins[map].phi)});
        }
        return all;
    }

private:
    [[nodiscard]] std::string name() const { return m_file.path.filename().string(); }
    void warn(const std::string& warning)
    {
        if (std::ranges::count(m_common.warnings, warning) == 0)
            m_common.warnings.push_back(warning);
    }

    void checkMultiTau() const
    {
        const std::string problem =
            concat("cannot be applied to ", name(), ", whose multi-tau result is already averaged over its frames.");
        if (m_spec.frames.value != std::array{1.0, -1.0})
            m_spec.frames.fail(problem);
        if (!m_spec.badFrames.value.empty())
            m_spec.badFrames.fail(problem);
    }

    void chooseFrames()
    {
        const int last = m_file.framesBefore + m_file.frames;
        const IndexRange frames = selectFrames(m_spec, {m_file.framesBefore, m_file.frames}, name(), m_common.warnings);
        m_common.firstFrame = static_cast<int>(frames.first) - m_file.framesBefore;
        m_common.experiment.frames = static_cast<int>(frames.count);
        if (m_common.minLag > frames.count - 3)
            m_spec.minLag.fail(
                concat("is ", m_common.minLag, ", which leaves too few pairs of the ", frames.count, " frames."));

        m_common.isBad.resize(frames.count);
        for (const std::int64_t frame : m_spec.badFrames.value) {
            if (frame > last)
                warn(concat("bad_frames has frames beyond the file's last, which is ", last, "."));
            if (frame > frames.first && frame <= frames.end())
                m_common.isBad[frame - 1 - frames.first] = true;
        }
    }

    void chooseRings()
    {
        std::vector<int> placed;
        for (int map = 0; map < std::ssize(m_bins); ++map) {
            if (isPlaced(m_bins[map]))
                placed.push_back(map);
            else
                warn("Maps whose bins have no q or phi were left out.");
        }
        if (placed.empty())
            throw InputError({m_file.path.string()}, "none of its maps belongs to a bin that has a q and a phi.");
        const RingChoice& choice = m_spec.rings.value;
        const Numbers rings = ringsOf(m_bins, m_spec.qTolerance);
        if (choice.qs.empty() && !choice.isPlural && rings.back() / rings.front() - 1 > m_spec.qTolerance)
            m_spec.rings.fail(concat("is missing, and ", name(), " has several rings: ", listed(rings),
                                     ". Give one, a list, or all."));
        if (m_file.placing != Placing::Stored && choice.qs.size() == placed.size()) {
            for (const int map : placed)
                m_rings.push_back({map});
        } else if (choice.qs.empty()) {
            m_rings.resize(choice.isPlural ? rings.size() : 1);
            for (const int map : placed)
                m_rings[choice.isPlural ? ringOf(map, rings) : 0].push_back(map);
        } else {
            for (const double q : choice.qs)
                addRingNear(q, placed, rings);
        }
        std::ranges::stable_sort(m_rings, {}, [this](const std::vector<int>& maps) { return m_bins[maps.front()].q; });
    }

    [[nodiscard]] std::size_t ringOf(int map, const Numbers& rings) const
    {
        return std::ranges::upper_bound(rings, m_bins[map].q) - rings.begin() - 1;
    }

    void addRingNear(double q, std::vector<int> maps, const Numbers& rings)
    {
        const int nearest = std::ranges::min(maps, {}, [&](int map) { return std::abs(m_bins[map].q - q); });
        if (std::abs(m_bins[nearest].q / q - 1) > 0.05)
            m_spec.rings.fail(concat("has ", q, ", which is over 5% from every ring of ", name(), ". Those are at ",
                                     listed(rings), " 1/Å."));
        if (std::ranges::any_of(
                m_rings, [nearest](const std::vector<int>& ring) { return std::ranges::count(ring, nearest) > 0; }))
            m_spec.rings.fail(concat("names the ring at ", roundedNumber(m_bins[nearest].q, 4), " twice."));
        std::erase_if(maps, [&](int map) {
            return m_spec.rings.value.isPlural ? ringOf(map, rings) != ringOf(nearest, rings)
                                               : std::abs(m_bins[map].q / m_bins[nearest].q - 1) > m_spec.qTolerance;
        });
        m_rings.push_back(std::move(maps));
    }

    void chooseAngles()
    {
        const auto ranges = m_spec.angles.value.value_or(std::vector<std::array<double, 2>>());
        const auto isLeftOut = [&](int map) {
            return std::ranges::none_of(ranges, std::bind_front(isWithin, m_bins[map].phi));
        };
        const auto hasNone = [&](const std::vector<int>& maps) { return std::ranges::all_of(maps, isLeftOut); };
        for (std::vector<int>& maps : m_rings)
            std::ranges::stable_sort(maps, {},
                                     [this](int map) { return std::pair(wrapped(m_bins[map].phi), m_bins[map].q); });
        if (!m_spec.angles.value)
            return;
        if (std::ranges::all_of(m_rings, hasNone)) {
            Numbers angles(m_rings.front().size());
            std::ranges::transform(m_rings.front(), angles.begin(), [&](int map) { return wrapped(m_bins[map].phi); });
            const std::string problem =
                concat("matches none of the ring's angles in ", name(), ", which are ", listed(angles), ".");
            if (!m_spec.fallsBackToAllAngles)
                m_spec.angles.fail(problem);
            warn(concat("angles ", problem, " All are used."));
            return;
        }
        if (std::erase_if(m_rings, hasNone) > 0)
            warn("Rings that have no map within angles were left out.");
        for (std::vector<int>& maps : m_rings)
            std::erase_if(maps, isLeftOut);
    }

    void chooseTime()
    {
        const std::optional<double> given = m_spec.dt.value;
        if (!given && !m_file.dt)
            m_spec.dt.fail(concat("is missing, and ", name(), " gives no time between frames."));
        Experiment& experiment = m_common.experiment;
        experiment.dt = given.value_or(m_file.dt.value_or(0));
        if (m_spec.age)
            experiment.startTime = *m_spec.age + (m_file.framesBefore + m_common.firstFrame) * experiment.dt;
        if (given && m_file.dt && std::abs(*given / *m_file.dt - 1) > 0.01)
            warn(
                concat("dt is ", *given, " s, which is used, but the file's is ", roundedNumber(*m_file.dt, 6), " s."));
    }

    const SelectionSpec& m_spec;
    const MapFile& m_file;
    std::vector<Bin> m_bins;
    std::vector<std::vector<int>> m_rings; ///< the maps of each
    Selection m_common;
};

} // namespace

std::vector<Bin> placedBins(const SelectionSpec& spec, const MapFile& file)
{
    std::vector<Bin> bins = file.bins;
    if (file.placing == Placing::Stored)
        return bins;
    const std::string name = file.path.filename().string();
    const Numbers& qs = spec.rings.value.qs;
    const bool isShared = file.placing == Placing::NotByQ && qs.size() == 1;
    if (file.placing == Placing::NotByQ && qs.empty())
        throw InputError({file.path.string()}, concat("the map_names of its q-map are ", file.axes,
                                                      ", not q and phi, so its bins have no q. "
                                                      "If they all have the same, give it as q."));
    if (qs.empty() && bins.size() == 1)
        spec.rings.fail(concat("is missing, and ", name, " is a bare map that has none."));
    if (qs.size() != bins.size() && !isShared)
        spec.rings.fail(concat(
            "must list the q of each map in ", name, ", which stores none. It has ", counted(std::ssize(bins), "map"),
            qs.empty() ? ". If it holds frames, set task to correlate." : concat(", and q gives ", qs.size(), ".")));
    for (std::size_t map = 0; map < bins.size(); ++map)
        bins[map].q = qs[isShared ? 0 : map];
    return bins;
}

std::vector<Selection> selectRings(const SelectionSpec& spec, const MapFile& file)
{
    return Selector(spec, file).selections();
}

Selection joined(const std::vector<Selection>& rings)
{
    Selection all = rings.front();
    for (const Selection& ring : std::span(rings).subspan(1)) {
        all.maps.insert(all.maps.end(), ring.maps.begin(), ring.maps.end());
        all.experiment.bins.insert(all.experiment.bins.end(), ring.experiment.bins.begin(), ring.experiment.bins.end());
    }
    return all;
}

IndexRange selectFrames(const SelectionSpec& spec, IndexRange there, const std::string& name,
                        std::vector<std::string>& warnings)
{
    const std::int64_t frames = there.end();
    const auto first = std::max(static_cast<std::int64_t>(spec.frames.value[0]), there.first + 1);
    const auto last = static_cast<std::int64_t>(spec.frames.value[1]);
    if (last > frames)
        warnings.push_back(
            concat("frames ends at ", last, ", but the file has only ", frames, ", so its last is used."));
    const std::int64_t count = std::min(last < 0 ? frames : last, frames) - first + 1;
    if (count < minFrames)
        spec.frames.fail(concat("leaves ", std::max<std::int64_t>(count, 0), " of the ", there.count, " frames of ",
                                name, ", but at least ", minFrames, " are needed."));
    return {first - 1, count};
}

Numbers ringsOf(std::vector<Bin> bins, double tolerance)
{
    std::erase_if(bins, std::not_fn(isPlaced));
    std::ranges::sort(bins, {}, &Bin::q);
    Numbers rings;
    std::map<double, double> qOfAngle; // in the last ring
    for (const Bin& bin : bins) {
        if (rings.empty() || bin.q / rings.back() - 1 > tolerance ||
            qOfAngle.try_emplace(bin.phi, bin.q).first->second != bin.q) {
            rings.push_back(bin.q);
            qOfAngle = {{bin.phi, bin.q}};
        }
    }
    return rings;
}

} // namespace warpfit::xpcs
