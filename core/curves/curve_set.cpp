#include "core/curves/curve_set.h"

#include "core/base/text.h"
#include "core/formula/tape_view.h"

#include <algorithm>
#include <numbers>

namespace warpfit::curves {
namespace {

/// Uneven, so that a periodic signal has no alias.
std::vector<std::size_t> spreadPlaces(std::int64_t among, std::int64_t count)
{
    const double stride = static_cast<double>(among) / static_cast<double>(count);
    std::vector<std::size_t> places(count);
    for (double k = 0; std::size_t & place : places) {
        place = static_cast<std::size_t>((k + std::fmod(k * k * std::numbers::phi, 1)) * stride);
        ++k;
    }
    return places;
}

void moveSomeToExtremes(std::vector<std::size_t>& places, std::span<const double> y)
{
    const std::size_t runs = places.size() / 10;
    for (std::size_t run = 0; run < runs; ++run) {
        const std::size_t first = run * y.size() / runs;
        const auto [low, high] = std::ranges::minmax_element(y.subspan(first, (run + 1) * y.size() / runs - first));
        places[10 * run] = low - y.begin();
        places[10 * run + 5] = high - y.begin();
    }
    std::ranges::sort(places);
}

} // namespace

using formula::pointsPadding;

CurveSet::CurveSet(int variables, bool hasSigma, bool hasChannels)
    : m_variables(variables), m_hasSigma(hasSigma), m_hasChannels(hasChannels), m_values(pointsPadding, 1.0)
{
}

void CurveSet::add(const Columns& columns)
{
    Curve curve{.count = std::ssize(columns[yColumn])};
    m_values.resize(m_values.size() - pointsPadding);
    for (int i = 0; i < columnCount; ++i) {
        if (!m_curves.empty() && i != yColumn && std::ranges::equal(columns[i], column(size() - 1, i))) {
            curve.starts[i] = m_curves.back().starts[i];
        } else {
            curve.starts[i] = std::ssize(m_values);
            m_values.insert(m_values.end(), columns[i].begin(), columns[i].end());
        }
    }
    m_values.resize(m_values.size() + pointsPadding, 1.0);
    m_curves.push_back(curve);
    m_totalPoints += curve.count;
    m_longest = std::max(m_longest, curve.count);
}

std::span<const double> CurveSet::column(std::int64_t curve, int column) const
{
    const bool exists = column < m_variables || column == yColumn || (column == sigmaColumn && m_hasSigma) ||
                        (column == channelColumn && m_hasChannels);
    return {values() + m_curves[curve].starts[column], static_cast<std::size_t>(exists ? m_curves[curve].count : 0)};
}

CurveSet::Columns CurveSet::columns(std::int64_t curve) const
{
    Columns all;
    for (int i = 0; i < columnCount; ++i)
        all[i] = column(curve, i);
    return all;
}

CurveSet CurveSet::thinned(std::int64_t curve, std::int64_t points, Spikes spikes) const
{
    Columns all = columns(curve);
    std::array<Numbers, columnCount> kept;
    if (m_curves[curve].count > points) {
        std::vector<std::size_t> places = spreadPlaces(m_curves[curve].count, points);
        if (spikes == Spikes::Kept)
            moveSomeToExtremes(places, all[yColumn]);
        for (int i = 0; i < columnCount; ++i) {
            kept[i].resize(all[i].empty() ? 0 : places.size());
            for (std::size_t k = 0; k < kept[i].size(); ++k)
                kept[i][k] = all[i][places[k]];
            all[i] = kept[i];
        }
    }
    CurveSet one(m_variables, m_hasSigma, m_hasChannels);
    one.add(all);
    return one;
}

void CurveSet::store(Result& result) const
{
    const auto put = [&](const std::string& name, int i) {
        const bool shared =
            i != yColumn && std::ranges::all_of(m_curves, [&](const Curve& curve) {
                return curve.starts[i] == m_curves.front().starts[i] && curve.count == m_curves.front().count;
            });
        Array& array = result.arrays["data/" + name];
        array.values.reserve(shared ? m_longest : m_totalPoints);
        for (std::int64_t curve = 0; curve < (shared ? 1 : size()); ++curve)
            array.values.insert(array.values.end(), column(curve, i).begin(), column(curve, i).end());
        array.shape = {array.values.size()};
    };
    for (int i = 0; i < m_variables; ++i)
        put(variableName(i, m_variables), i);
    put("y", yColumn);
    if (m_hasSigma)
        put("sigma", sigmaColumn);
    if (m_hasChannels)
        put("channel", channelColumn);
}

CurveSet CurveSet::stored(const Result& result, std::int64_t curve)
{
    const Column& counts = result.table.column("n_points");
    double first = 0;
    for (std::int64_t earlier = 0; earlier < curve; ++earlier)
        first += counts.number(earlier);
    const double count = counts.number(curve);

    const auto part = [&](const std::string& name) -> std::span<const double> {
        const auto found = result.arrays.find("data/" + name);
        const auto length = static_cast<double>(found == result.arrays.end() ? 0 : found->second.values.size());
        const double start = length == count ? 0 : first;
        if (const bool isHeld = count > 0 && start >= 0 && start + count <= length; !isHeld)
            return {};
        return std::span(found->second.values)
            .subspan(static_cast<std::size_t>(start), static_cast<std::size_t>(count));
    };
    Columns all{part("x"), {}, {}, {}, part("y"), part("sigma"), part("channel")};
    int variables = all[0].empty() ? 0 : 1;
    while (variables < maxVariables && !part(concat("x", variables + 1)).empty()) {
        all[variables] = part(concat("x", variables + 1));
        ++variables;
    }
    CurveSet one(std::max(variables, 1), !all[sigmaColumn].empty(), !all[channelColumn].empty());
    if (variables > 0 && !all[yColumn].empty())
        one.add(all);
    return one;
}

std::string variableName(int variable, int variables)
{
    return variables == 1 ? "x" : concat("x", variable + 1);
}

} // namespace warpfit::curves
