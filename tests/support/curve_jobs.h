#pragma once

#include "core/solvers/random_stream.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

/// A curve_fit job with these keys, as they stand inside { }.
[[nodiscard]] std::string fitJob(const std::string& keys);
/// "input: " and the path of a file among the reference curves.
[[nodiscard]] std::string referenceInput(const std::string& name);

/// A job among the reproductions of curve fits, with the path of its data made absolute.
[[nodiscard]] std::string curveCaseJob(const std::string& name, const std::string& file);
[[nodiscard]] Result runCurveCase(const std::string& name, const std::vector<std::string>& overrides = {},
                                  const std::string& file = "job.yaml");

/// The percentage of the curves whose interval holds `truth`. An open end holds it.
[[nodiscard]] double coverageOf(const Result& result, const std::string& name, double truth);
[[nodiscard]] double cell(const Result& result, const std::string& column, std::size_t curve = 0);
[[nodiscard]] std::string statusOf(const Result& result, std::size_t curve = 0);

/// The largest difference, as a share of the range of `expected`, or of 1 if that has none.
[[nodiscard]] double largestShareOfRange(const Numbers& actual, const Numbers& expected);

[[nodiscard]] double normal(RandomStream& random);
/// A count with a mean of at most some hundreds.
[[nodiscard]] double poisson(double mean, RandomStream& random);
/// As CSV with every digit.
void writeColumns(const Workspace& space, const std::string& name, const std::string& header,
                  const std::vector<Numbers>& columns);
/// Curves of 3·exp(−x/1.5) + 1 from x = 0 to 10, with noise of 0.05. Returns the keys that read them.
[[nodiscard]] std::string writeDecays(const Workspace& space, int curves, int points, std::uint64_t seed);

} // namespace warpfit::test
