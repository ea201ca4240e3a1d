#include "core/analyses/curve_fit/tasks/start_finder.h"

#include "core/solvers/random_stream.h"

#include <map>

// Finds starting values by a grid search that uses the model's separable structure. Each nonlinear parameter has a few
// candidate values (builtin_models.cpp). At each point of their grid, the linear parameters are solved for by linear
// least squares; any that falls outside its bounds is held on the bound, and the rest are solved for again. Points are
// ranked by the sum of squares that remains.
//
// The best point is kept for each sign of the first linear parameter. The other sign's best becomes a rival start if
// its sum of squares is under 4 times the lowest. That factor, the limit of 400 grid points and the five extra starts
// for a failed fit are tuning choices. A larger grid is sampled with a fixed seed, so the starts are reproducible.

namespace warpfit::curve_fit {
namespace {

/// If the grid has more points than this, only this many are tried, chosen at random.
constexpr double maxGridPoints = 400;

} // namespace

StartFinder::Starts StartFinder::starts(const CurvePart& curve)
{
    const std::vector<Parameter>& free = m_model.free;
    Starts found{Numbers(free.size())};
    std::ranges::transform(free, found.first.begin(), &Parameter::firstGuess);
    if (!m_model.spec.builtin || curve.count <= m_model.size() ||
        std::ranges::all_of(free, [](const Parameter& one) { return one.start.has_value(); }))
        return found;

    std::array best{std::pair(unbounded, found.first), std::pair(unbounded, found.first)}; // by the amplitude's sign
    search(curve, true, [&](const Numbers& point, double rss) {
        if (auto& own = best[!m_model.linear.empty() && point[m_model.linear.front()] < 0 ? 1 : 0]; rss < own.first)
            own = {rss, point};
    });
    std::ranges::sort(best);
    for (std::size_t i = 0; i < free.size(); ++i)
        found.first[i] = free[i].start.value_or(best[0].second[i]);
    if (best[1].first < 4 * best[0].first && found.first == best[0].second)
        found.rival = std::move(best[1].second);
    return found;
}

std::vector<Numbers> StartFinder::others(const CurvePart& curve)
{
    std::map<double, Numbers> ranked;
    search(curve, false, [&](const Numbers& point, double rss) { ranked.try_emplace(rss, point); });
    std::vector<Numbers> best;
    for (auto next = ranked.begin(); next != ranked.end() && best.size() < 5; ++next)
        best.push_back(next->second);
    return best;
}

Numbers StartFinder::inStartOrder(const CurvePart& curve, const double* start, const double* fitted)
{
    if (m_model.spec.builtin || m_model.linear.size() < 2 || m_model.free.size() < m_model.linear.size() + 2)
        return {};
    Numbers point(fitted, fitted + m_model.size());
    Numbers reordered;
    for (std::size_t i = 0; i < point.size(); ++i) {
        for (std::size_t j = i + 1; j < point.size(); ++j) {
            if (isLinear(i) || isLinear(j) || !((start[i] - start[j]) * (point[i] - point[j]) < 0))
                continue;
            const PackedPoints packed = m_model.linearResiduals.pack(curve, m_runner, m_storage);
            Numbers swapped = point;
            std::swap(swapped[i], swapped[j]);
            const double rss = solveLinear(packed.of(0), point);
            if (solveLinear(packed.of(0), swapped) <= 1.001 * rss + 1e-12 * square(m_model.dataNorm(curve)))
                reordered = point = swapped;
        }
    }
    return reordered;
}

Numbers StartFinder::candidates(const Parameter& parameter, const Sample& sample) const
{
    Numbers values =
        parameter.builtin ? parameter.builtin->candidates(sample) : blindCandidates(parameter.firstGuess(), sample);
    const std::size_t removed =
        std::erase_if(values, [&](double value) { return value < parameter.lower || value > parameter.upper; });
    if (removed > 0 && isFinite(parameter.upper - parameter.lower)) {
        const Numbers inside = spaced(parameter.lower, parameter.upper, 7, parameter.lower > 0);
        values.insert(values.end(), inside.begin() + 1, inside.end() - 1);
    }
    if (values.empty())
        values.push_back(parameter.firstGuess());
    return values;
}

void StartFinder::search(const CurvePart& curve, bool keepTyped,
                         const std::function<void(const Numbers&, double)>& visit)
{
    Sample sample = curve.sample();
    Numbers kelvins;
    if (m_model.spec.toKelvin(1) != 1) {
        std::ranges::transform(sample.x, std::back_inserter(kelvins), m_model.spec.toKelvin);
        sample.x = kelvins;
    }
    std::vector<Numbers> axes;
    double gridPoints = 1;
    for (const Parameter& parameter : m_model.free) {
        if (isLinear(axes.size()))
            axes.push_back({0});
        else
            axes.push_back(keepTyped && parameter.start ? Numbers{*parameter.start} : candidates(parameter, sample));
        gridPoints *= static_cast<double>(axes.back().size());
    }

    const PackedPoints packed = m_model.linearResiduals.pack(curve, m_runner, m_storage);
    RandomStream random(0, 0, 0);
    Numbers point(axes.size());
    for (std::size_t tried = 0; static_cast<double>(tried) < std::min(gridPoints, maxGridPoints); ++tried) {
        for (std::size_t i = 0, rest = tried; i < axes.size(); rest /= axes[i++].size()) {
            const double drawn =
                gridPoints > maxGridPoints ? random.uniform() * static_cast<double>(axes[i].size()) : -1;
            point[i] = axes[i][drawn < 0 ? rest % axes[i].size() : static_cast<std::size_t>(drawn)];
        }
        if (const double rss = solveLinear(packed.of(0), point); isFinite(rss))
            visit(point, rss);
    }
}

double StartFinder::solveLinear(const formula::Points& points, Numbers& point)
{
    for (const int i : m_model.linear)
        point[i] = 0;
    return withCapacity(static_cast<int>(m_model.linear.size()),
                        [&]<int capacity>() { return solveWith<capacity>(points, point); });
}

template <int capacity>
double StartFinder::solveWith(const formula::Points& points, Numbers& point)
{
    const auto size = static_cast<int>(m_model.linear.size());
    std::array<double, (capacity + 1) * (capacity + 2) / 2> sums;
    m_runner.sumProducts(m_model.linearResiduals.view(), point.data(), points, size + 1, sums.data());
    TriangularSystem<capacity> whole{};
    whole.factorise(size, sums.data());

    TriangularSystem<capacity> system = whole;
    for (int i = 0; i < size; ++i) {
        if (system.r[i][i] == 0)
            system.hold(i);
    }
    std::array<double, capacity> values{};
    system.solve(values.data());
    for (int i = 0, holds = 0; i < size && holds < size; ++i) {
        const Parameter& parameter = m_model.free[m_model.linear[i]];
        if (values[i] < parameter.lower || values[i] > parameter.upper) {
            system.hold(i, clamp(values[i], parameter.lower, parameter.upper));
            system.solve(values.data());
            ++holds;
            i = -1;
        }
    }
    for (int i = 0; i < size; ++i)
        point[m_model.linear[i]] = values[i];
    return sums[0] - whole.gain(values.data());
}

} // namespace warpfit::curve_fit
