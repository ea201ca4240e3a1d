#include "core/analyses/xpcs/input/selection.h"

#include "core/base/text.h"
#include <algorithm>
#include <cmath>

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
    Selector(const SelectionSpec& spec, const MapFile& file) : m_spec(spec), m_file(file), m_bins(file.bins)
    {
        Experiment& experiment = m_selection.experiment;
        experiment.isFlow = spec.isFlow;
        experiment.isHomodyneForm = spec.isHomodyneForm;
        experiment.gap = spec.gap;
        chooseFrames();
        chooseRing();
        chooseAngles();
        chooseTime();
    }

    [[nodiscard]] Selection take() { return std::move(m_selection); }

private:
    [[nodiscard]] std::string name() const { return m_file.path.filename().string(); }
    void warn(std::string warning) { m_selection.warnings.push_back(std::move(warning)); }

    void chooseFrames()
    {
        const std::array range = m_spec.frames.value;
        if (range[1] > m_file.frames)
            warn(concat("frames ends at ", range[1], ", but the file has only ", m_file.frames,
                        ", so its last is used."));
        const double count = std::min<double>(range[1] < 0 ? m_file.frames : range[1], m_file.frames) - range[0] + 1;
        if (count < minFrames)
            m_spec.frames.fail(concat("leaves ", std::max(count, 0.0), " of the ", m_file.frames, " frames of ", name(),
                                      ", but a fit needs at least ", minFrames, "."));
        m_selection.firstFrame = static_cast<int>(range[0]) - 1;
        m_selection.experiment.frames = static_cast<int>(count);
        m_selection.minLag = m_spec.minLag.value;
        if (m_selection.minLag > count - 3)
            m_spec.minLag.fail(
                concat("is ", m_selection.minLag, ", which leaves too few pairs of the ", count, " frames."));

        m_selection.isBad.resize(m_selection.experiment.frames);
        for (const std::int64_t frame : m_spec.badFrames) {
            if (frame > m_file.frames)
                warn(concat("bad_frames has frames beyond the file's last, which is ", m_file.frames, "."));
            if (const std::int64_t index = frame - 1 - m_selection.firstFrame;
                index >= 0 && index < std::ssize(m_selection.isBad))
                m_selection.isBad[index] = true;
        }
    }

    void chooseRing()
    {
        const std::optional<double> wanted = m_spec.q.value;
        const double tolerance = m_spec.qTolerance;
        if (m_file.isBare()) {
            if (!wanted)
                m_spec.q.fail(concat("is missing, and ", name(), " is a bare map that has none."));
            m_bins.front().q = *wanted;
        }
        std::vector<int>& maps = m_selection.maps;
        for (int map = 0; map < std::ssize(m_bins); ++map) {
            if (isPlaced(m_bins[map]))
                maps.push_back(map);
            else
                warn("Maps whose bins have no q or phi were left out.");
        }
        if (maps.empty())
            throw InputError({m_file.path.string()}, "none of its maps belongs to a bin that has a q and a phi.");
        const Numbers rings = ringsOf(m_file, tolerance);
        if (!wanted && rings.size() > 1)
            m_spec.q.fail(concat("is missing, and ", name(), " has several rings: ", listed(rings), "."));

        const double target = wanted ? *wanted : rings.front();
        const double nearest =
            m_bins[std::ranges::min(maps, {}, [&](int map) { return std::abs(m_bins[map].q - target); })].q;
        if (std::abs(nearest / target - 1) > 0.05)
            warn(concat("q is ", target, ", but the nearest ring, which is used, is at ", roundedNumber(nearest, 4),
                        "."));
        std::erase_if(maps, [&](int map) { return std::abs(m_bins[map].q / nearest - 1) > tolerance; });
    }

    void chooseAngles()
    {
        std::vector<int>& maps = m_selection.maps;
        const auto binOf = [this](int map) { return std::pair(wrapped(m_bins[map].phi), m_bins[map].q); };
        std::ranges::stable_sort(maps, {}, binOf);
        const auto ranges = m_spec.angles.value.value_or(std::vector<std::array<double, 2>>());
        const auto isLeftOut = [&](int map) {
            return std::ranges::none_of(ranges, std::bind_front(isWithin, m_bins[map].phi));
        };
        if (!std::ranges::all_of(maps, isLeftOut)) {
            std::erase_if(maps, isLeftOut);
        } else if (m_spec.angles.value) {
            Numbers angles(maps.size());
            std::ranges::transform(maps, angles.begin(), [&](int map) { return binOf(map).first; });
            const std::string problem =
                concat("matches none of the ring's angles in ", name(), ", which are ", listed(angles), ".");
            if (!m_spec.fallsBackToAllAngles)
                m_spec.angles.fail(problem);
            warn(concat("angles ", problem, " All are used."));
        }
        for (const int map : maps)
            m_selection.experiment.bins.push_back({m_bins[map].q, binOf(map).first});
    }

    void chooseTime()
    {
        const std::optional<double> given = m_spec.dt.value;
        if (!given && !m_file.dt)
            m_spec.dt.fail(concat("is missing, and ", name(), " gives no time between frames."));
        m_selection.experiment.dt = given.value_or(m_file.dt.value_or(0));
        if (given && m_file.dt && std::abs(*given / *m_file.dt - 1) > 0.01)
            warn(
                concat("dt is ", *given, " s, which is used, but the file's is ", roundedNumber(*m_file.dt, 6), " s."));
    }

    const SelectionSpec& m_spec;
    const MapFile& m_file;
    std::vector<Bin> m_bins;
    Selection m_selection;
};

} // namespace

Selection selectMaps(const SelectionSpec& spec, const MapFile& file)
{
    return Selector(spec, file).take();
}

Numbers ringsOf(const MapFile& file, double tolerance)
{
    Numbers qs;
    for (const Bin& bin : file.bins) {
        if (isPlaced(bin))
            qs.push_back(bin.q);
    }
    std::ranges::sort(qs);
    Numbers rings;
    for (const double q : qs) {
        if (rings.empty() || q / rings.back() - 1 > tolerance)
            rings.push_back(q);
    }
    return rings;
}

} // namespace warpfit::xpcs
