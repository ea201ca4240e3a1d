#include "core/io/files/old_array_formats.h"

#include "core/base/errors.h"
#include "core/base/system.h"

namespace warpfit {
namespace {

/// Null for any other file.
const char* refusalOfOldFormat(const std::filesystem::path& path)
{
    const std::string head = InputFile(path).head(32);
    if (head.starts_with("MATLAB 5.0 MAT-file")) // which v6 and v7 write too
        return "this is a MATLAB v5 to v7 .mat file, which Warpfit does not read. Save it with -v7.3, as in "
               "save('data.mat', '-v7.3').";
    if (head.starts_with("CDF\1") || head.starts_with("CDF\2") || head.starts_with("CDF\5"))
        return "this is a netCDF-3 file, which Warpfit does not read. Save it as netCDF-4, as with "
               "nccopy -k nc4 old.nc new.nc.";
    return nullptr;
}

} // namespace

bool isOldArrayFile(const std::filesystem::path& path)
{
    return refusalOfOldFormat(path) != nullptr;
}

void refuseOldArrayFile(const std::filesystem::path& path)
{
    if (const char* refusal = refusalOfOldFormat(path))
        throw InputError({path.string()}, refusal);
}

} // namespace warpfit
