#include "tests/support/random_steps.h"

#include "core/base/text.h"
#include "tests/support/curve_jobs.h"

namespace warpfit::test {

std::string randomPipelineJob(const Workspace& space, std::uint64_t seed)
{
    RandomStream random(seed, 0, 0);
    const auto pick = [&random]<class T>(std::initializer_list<T> choices) {
        return choices.begin()[static_cast<std::size_t>(random.uniform() * static_cast<double>(choices.size()))];
    };
    const int points = pick({1537, 5121, 9000});
    const bool isEven = pick({true, false});
    const double direction = pick({1.0, -1.0});
    std::vector<Numbers> columns(4, Numbers(points));
    for (int i = 0; i < points; ++i) {
        columns[0][i] = direction * 100 * (i + (isEven ? 0 : 0.7 * random.uniform())) / points;
        for (int curve = 1; curve < 4; ++curve)
            columns[curve][i] =
                curve == 2 && i > 300 ? notANumber : 2 + std::sin(0.01 * i * curve) + 0.2 * normal(random);
    }
    writeColumns(space, "a.csv", "x,a,b,c", columns);

    const std::string regions = "[[-70, -20], [-3, 3], [20, 70]]";
    std::vector<std::string> steps;
    for (int count = pick({1, 2, 3, 4, 5}); count > 0; --count) {
        const std::string edges = concat(", edges: ", pick({"reflect", "nearest", "odd"}));
        const std::string window = concat("window: ", pick({3, 9, 61}));
        const std::string keepsX = pick({concat("gaussian: {sigma: ", pick({0.5, 2.0, 300.0}), edges),
                                         concat("moving_average: {", window, edges), concat("median: {", window, edges),
                                         concat("savgol: {", window), concat("derivative: {order: ", pick({1, 2})),
                                         concat("derivative: {method: ", pick({"forward", "backward"})),
                                         concat("cumulative_integral: {enabled: true"),
                                         concat("normalize: {method: ", pick({"minmax", "zscore", "robust", "max"})),
                                         concat("baseline: {method: ", pick({"first", "last", "min", "als"})),
                                         concat("baseline: {degree: ", pick({1, 4})),
                                         concat("formula: {y: 'y*cos(x)-ymean+(ymax-ymin)*ystd'")});
        const std::string changesX =
            pick({concat("crop: {regions: ", regions), concat("integral: {range: [-50.5, 50.5]"),
                  concat("formula: {x: x*1.1"),
                  concat("interpolate: {method: pchip, x: {from: -100, to: 100, points: 7001}"),
                  concat("fft: {window: hann")});
        steps.push_back(pick({keepsX, keepsX, concat(keepsX, ", only: ", regions), changesX}) + "}");
    }
    const bool isGrid = isEven && pick({true, false});
    return concat("{analysis: transform, input: a.csv, y: [a, b, c], ",
                  isGrid ? concat("x: {step: ", direction * 100 / points, "}, ") : "",
                  pick({"", "", "sigma: 0.1, propagate: {draws: 3}, "}), "steps: [", join(steps, ", "), "]}");
}

} // namespace warpfit::test
