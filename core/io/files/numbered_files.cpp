#include "core/io/files/numbered_files.h"

#include <re2/re2.h>

namespace warpfit {

std::vector<std::filesystem::path> restOfNumberedSet(const std::filesystem::path& file)
{
    namespace fs = std::filesystem;
    const auto withoutNumber = [](std::string name) {
        static const RE2 number(R"((?:[_-]X?\d+|\d{3,})((?:\.ome)?\.\w+)$)", RE2::Latin1);
        RE2::Replace(&name, number, "\\1");
        return name;
    };
    const std::string own = file.filename().string();
    const std::string set = withoutNumber(own);
    std::vector<fs::path> rest;
    std::error_code failure;
    const bool hasFirst = fs::exists(file.parent_path() / set, failure);
    for (fs::directory_iterator entry(fs::absolute(file).parent_path(), failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        const std::string name = entry->path().filename().string();
        const std::string its = withoutNumber(name);
        if (name != own && (its == own || (hasFirst && (its == set || name == set))))
            rest.push_back(entry->path());
    }
    return rest;
}

} // namespace warpfit
