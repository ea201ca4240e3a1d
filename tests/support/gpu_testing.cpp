#include "tests/support/gpu_testing.h"

#include "core/base/system.h"

#include <QRandomGenerator>

namespace warpfit::test {

std::filesystem::path interpreterModule()
{
    return programPath().parent_path().parent_path() / "lib/warpfit/gpu-ptx.so";
}

std::uint64_t freshSeed()
{
    const std::uint64_t seed = qEnvironmentVariableIsSet("WARPFIT_TEST_SEED")
                                   ? qEnvironmentVariableIntValue("WARPFIT_TEST_SEED")
                                   : QRandomGenerator::global()->bounded(1'000'000);
    qInfo("WARPFIT_TEST_SEED=%d", static_cast<int>(seed));
    return seed;
}

double shareOfSpotsAlike(const Table& cpu, const Table& gpu)
{
    double alike = 0;
    for (std::size_t row = 0, other = 0; row < cpu.rowCount() && other < gpu.rowCount(); ++row) {
        const auto near = [&](std::size_t theirs, const char* column, double tolerance) {
            const double ours = cpu.column(column).number(row);
            return std::isnan(ours) || std::abs(gpu.column(column).number(theirs) - ours) <= tolerance;
        };
        // A spot on the detection threshold may be in one table only.
        for (std::size_t theirs = other; theirs < std::min(other + 3, gpu.rowCount()); ++theirs) {
            bool same = cpu.column("status").text(row) == gpu.column("status").text(theirs) &&
                        near(theirs, "frame", 0) && near(theirs, "deviance", 0.5) && near(theirs, "p_value", 0.01);
            for (const auto& [value, error] :
                 {std::pair{"x_nm", "x_se_nm"}, {"y_nm", "y_se_nm"}, {"z_nm", "z_se_nm"}, {"photons", "photons_se"}})
                same = same && near(theirs, value, 0.05 * cpu.column(error).number(row)) &&
                       near(theirs, error, 0.02 * cpu.column(error).number(row));
            if (same) {
                ++alike;
                other = theirs + 1;
                break;
            }
        }
    }
    return alike / static_cast<double>(std::max(cpu.rowCount(), gpu.rowCount()));
}

} // namespace warpfit::test
