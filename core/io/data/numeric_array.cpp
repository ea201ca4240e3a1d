#include "core/io/data/numeric_array.h"

#include "core/io/files/zero_tail.h"

namespace warpfit {

std::unique_ptr<NumericArray> wholeCurves(const std::filesystem::path& path, std::unique_ptr<NumericArray> array)
{
    const auto read = [&array](std::int64_t row, IndexRange part, double* out) { array->read({row, 1}, part, out); };
    if (const auto tail = zeroTailOf(path, {array->info().rows, array->info().length, read}); tail && tail->cutsStack())
        refuseAsCutShort(path, *tail, "curve");
    return array;
}

} // namespace warpfit
