#include "tests/support/speckle_maps.h"

#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::test {
namespace {

double angleOf(int angle, int angles)
{
    return 180.0 * angle / angles - 80;
}

} // namespace

double SpeckleRing::transportAt(int frame) const
{
    return decays / (q * q * frames) * (1 + alpha) * std::pow(std::max<double>(frame, 0.5) / frames, alpha);
}

double SpeckleRing::meanTransport() const
{
    double sum = 0;
    for (int frame = 2; frame < frames; ++frame)
        sum += (transportAt(frame - 1) + transportAt(frame)) / 2;
    return sum / (frames - 2);
}

std::vector<std::uint16_t> SpeckleRing::counts(int angle, std::uint64_t seed) const
{
    Numbers spread(frames);
    for (int frame = 1; frame < frames; ++frame)
        spread[frame] = spread[frame - 1] + q * q * (transportAt(frame - 1) + transportAt(frame)) / 2;
    const double phasePerFrame = q * 2e6 * std::cos((phi0 - angleOf(angle, angles)) * pi / 180) * shearRate / 2;
    const auto field = [&](int first, int second) {
        const double phase = phasePerFrame * (second - first);
        return std::exp(-std::pow((spread[second] - spread[first]) / 2, exponent)) *
               (phase == 0 ? 1 : std::sin(phase) / phase);
    };
    RandomStream random(seed, angle, frames);
    return xpcs::Speckle{field, frames, pixels, modes, photons}.counts(random);
}

std::string SpeckleRing::writeMaps(const Workspace& space, int files) const
{
    parallelFor(files, 2, [&](std::int64_t seed) {
        xpcs::MapFile file{.frames = frames, .dt = 1};
        for (int angle = 0; angle < angles; ++angle)
            file.bins.push_back({q, angleOf(angle, angles)});
        file.open = [&](int angle) -> xpcs::MapReader {
            return [this, map = plainTwoTime(counts(angle, seed), frames)](IndexRange rows, IndexRange columns,
                                                                           double* out) {
                for (std::int64_t row = rows.first; row < rows.end(); ++row)
                    out = std::copy_n(&map[row * frames + columns.first], columns.count, out);
            };
        };
        xpcs::writeApsFile(space.path(concat("speckle_", seed, ".hdf")), file);
    });
    return "{analysis: xpcs, input: speckle_*.hdf, gap: 2e6}";
}

Numbers plainTwoTime(const std::vector<std::uint16_t>& counts, int frames)
{
    const std::size_t pixels = counts.size() / frames;
    const auto frame = [&](int number) { return std::span(counts).subspan(number * pixels, pixels); };
    Numbers totals(frames);
    Numbers map(square<std::size_t>(frames));
    for (int j = 0; j < frames; ++j) {
        totals[j] = std::accumulate(frame(j).begin(), frame(j).end(), 0.0);
        for (int i = 0; i <= j; ++i) {
            const auto products =
                std::inner_product(frame(i).begin(), frame(i).end(), frame(j).begin(), std::int64_t{0});
            map[i * frames + j] = static_cast<double>(products) * static_cast<double>(pixels) / (totals[i] * totals[j]);
        }
    }
    return map;
}

Coverage::Coverage(const Result& result, const std::string& name, double truth)
{
    const Table& table = result.table;
    Numbers values;
    Numbers errors;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        if (table.column("name").text(row) != name)
            continue;
        values.push_back(table.column("value").number(row));
        errors.push_back(std::fmin(table.column("std_error").number(row), unbounded));
        share += table.column("lower").number(row) <= truth && truth <= table.column("upper").number(row) ? 1 : 0;
    }
    share /= static_cast<double>(values.size());
    errorRatio = 2 * median(errors) / (quantile(values, 0.84) - quantile(values, 0.16));
}

} // namespace warpfit::test
