#include "core/base/file_version.h"
#include "core/base/text.h"

#include <sys/stat.h>

namespace warpfit {

std::optional<std::string> versionOfFile(const std::filesystem::path& path)
{
    struct stat facts {};
    if (stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode))
        return std::nullopt;
    return concat(facts.st_ino, " ", facts.st_size, " ", facts.st_ctim.tv_sec, " ", facts.st_ctim.tv_nsec);
}

} // namespace warpfit
