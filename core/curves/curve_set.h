#pragma once

#include "core/io/results/result.h"

#include <array>
#include <span>

namespace warpfit::curves {

constexpr int maxVariables = 4;
/// A curve's columns are its x variables, then these.
constexpr int yColumn = maxVariables;
constexpr int sigmaColumn = yColumn + 1;
/// Where several y are joined into one curve, the number of the y that each point is from.
constexpr int channelColumn = sigmaColumn + 1;
constexpr int columnCount = channelColumn + 1;

struct Curve {
    std::array<std::int64_t, columnCount> starts{}; ///< in its set's values
    std::int64_t count = 0;
};

/// The points of many curves, in one pool. A curve shares its x with the one before where they are equal.
class CurveSet {
public:
    /// Indexed like a curve's columns; those that the set lacks are empty.
    using Columns = std::array<std::span<const double>, columnCount>;

    explicit CurveSet(int variables = 1, bool hasSigma = false, bool hasChannels = false);

    void reserve(std::size_t values) { m_values.reserve(values); }
    void add(const Columns& columns);

    [[nodiscard]] int variables() const { return m_variables; }
    [[nodiscard]] bool hasSigma() const { return m_hasSigma; }
    [[nodiscard]] std::int64_t size() const { return std::ssize(m_curves); }
    [[nodiscard]] const Curve& operator[](std::int64_t curve) const { return m_curves[curve]; }
    [[nodiscard]] std::span<const double> column(std::int64_t curve, int column) const;
    [[nodiscard]] Columns columns(std::int64_t curve) const;
    /// The pool, in which a few more values can be read beyond any column.
    [[nodiscard]] const double* values() const { return m_values.data(); }
    [[nodiscard]] std::size_t bytes() const { return m_values.size() * sizeof(double); }
    [[nodiscard]] std::int64_t totalPoints() const { return m_totalPoints; }
    [[nodiscard]] std::int64_t longest() const { return m_longest; }

    enum class Spikes : std::uint8_t { ByChance, Kept };
    /// A set of one curve, with at most `points` from all along it. To keep spikes, a fifth are local extremes of y.
    [[nodiscard]] CurveSet thinned(std::int64_t curve, std::int64_t points, Spikes spikes = Spikes::ByChance) const;

    /// Adds the points to a result, under `data`.
    void store(Result& result) const;
    /// One curve of those that a result holds, as a set; empty if it holds none.
    [[nodiscard]] static CurveSet stored(const Result& result, std::int64_t curve);

private:
    int m_variables;
    bool m_hasSigma;
    bool m_hasChannels;
    Numbers m_values;
    std::vector<Curve> m_curves;
    std::int64_t m_totalPoints = 0;
    std::int64_t m_longest = 0;
};

/// "x" if there is one variable, else "x1" to "x4".
[[nodiscard]] std::string variableName(int variable, int variables);

} // namespace warpfit::curves
