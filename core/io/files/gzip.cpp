#include "core/io/files/gzip.h"

#include "core/base/errors.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

namespace warpfit {

std::string gunzip(const std::filesystem::path& path, std::size_t length)
{
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
    std::string bytes;
    std::string part(1 << 18, 0);
    for (int count = 1; file && count > 0 && bytes.size() < length;) {
        count = gzread(file.get(), part.data(), static_cast<unsigned>(std::min(part.size(), length - bytes.size())));
        bytes.append(part, 0, std::max(count, 0));
    }
    int error = Z_ERRNO;
    if (file)
        gzerror(file.get(), &error);
    if (error != Z_OK)
        throw InputError({path.string()}, "this gzip file is damaged or cut short. Copy it again.");
    return bytes;
}

} // namespace warpfit
