#include "tests/support/curve_jobs.h"

#include "core/base/text.h"
#include "tests/support/testing.h"

#include <fstream>
#include <sstream>

namespace warpfit::test {

std::string fitJob(const std::string& keys)
{
    return concat("{analysis: curve_fit, ", keys, "}");
}

std::string referenceInput(const std::string& name)
{
    return "input: " + inlineYaml(Node::string(dataFolder() / "curves" / name));
}

std::string curveCaseJob(const std::string& name, const std::string& file)
{
    const std::filesystem::path folder = dataFolder().parent_path() / "cases" / "curves" / name;
    std::stringstream text;
    text << std::ifstream(folder / file).rdbuf();
    Node job = parseYaml(text.str(), file);
    job.set("input", Node::string(folder / job.find("input")->text));
    return inlineYaml(job);
}

Result runCurveCase(const std::string& name, const std::vector<std::string>& overrides, const std::string& file)
{
    return Workspace().run(curveCaseJob(name, file), overrides);
}

double coverageOf(const Result& result, const std::string& name, double truth)
{
    double covered = 0;
    for (std::size_t curve = 0; curve < result.table.rowCount(); ++curve) {
        const bool misses = cell(result, name + "_lo", curve) > truth || cell(result, name + "_hi", curve) < truth;
        covered += !misses && statusOf(result, curve) == "ok" ? 1 : 0;
    }
    return 100 * covered / static_cast<double>(result.table.rowCount());
}

double cell(const Result& result, const std::string& column, std::size_t curve)
{
    return result.table.column(column).number(curve);
}

std::string statusOf(const Result& result, std::size_t curve)
{
    return result.table.column("status").text(curve);
}

double largestShareOfRange(const Numbers& actual, const Numbers& expected)
{
    const auto [low, high] = std::ranges::minmax(expected);
    double worst = actual.size() == expected.size() ? 0 : HUGE_VAL;
    for (std::size_t i = 0; i < std::min(actual.size(), expected.size()); ++i)
        worst = std::max(worst, std::isnan(actual[i]) ? HUGE_VAL : std::abs(actual[i] - expected[i]));
    return worst / (high > low ? high - low : 1);
}

double normal(RandomStream& random)
{
    double score = 0;
    random.fillNormal(&score, 1);
    return score;
}

double poisson(double mean, RandomStream& random)
{
    int count = 0;
    for (double left = random.uniform() * std::exp(mean); left > 1; ++count)
        left *= random.uniform();
    return count;
}

void writeColumns(const Workspace& space, const std::string& name, const std::string& header,
                  const std::vector<Numbers>& columns)
{
    std::string text = header + "\n";
    for (std::size_t row = 0; row < columns.front().size(); ++row) {
        for (const Numbers& column : columns)
            text += concat(std::isnan(column[row]) ? "" : exactNumber(column[row]),
                           &column == &columns.back() ? "\n" : ",");
    }
    space.write(name, text);
}

std::string writeDecays(const Workspace& space, int curves, int points, std::uint64_t seed)
{
    RandomStream random(seed, 0, 0);
    const double step = 10.0 / (points - 1);
    std::vector<float> values(static_cast<std::size_t>(curves) * points);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] =
            static_cast<float>(3 * std::exp(-step * static_cast<double>(i % points) / 1.5) + 1 + 0.05 * normal(random));
    space.writeFloats("decays.npy", {1, curves, points}, values);
    return concat("input: decays.npy, x: {step: ", step, "}");
}

} // namespace warpfit::test
