#include "core/io/images/tiff/split_movie.h"

#include "core/base/text.h"
#include "core/io/images/tiff/ome.h"

#include <algorithm>
#include <re2/re2.h>
#include <set>

namespace warpfit {
namespace {

/// Micro-Manager goes on from a.ome.tif in a_1.ome.tif, and so on. The name of a position may end in a number too, so
/// a file is a later part only if the first is there.
std::vector<MoviePart> microManagerPartsWith(const std::filesystem::path& file)
{
    namespace fs = std::filesystem;
    static const RE2 stack(R"(((?:.*_)?(?:MMStack|NDTiffStack).*?)(_[1-9]\d{0,5})?((?:\.ome)?\.tiff?))", RE2::Latin1);
    std::string stem;
    std::string suffix;
    std::string ending;
    if (!RE2::FullMatch(file.filename().string(), stack, &stem, &suffix, &ending))
        return {};
    std::error_code failure;
    if (!fs::is_regular_file(file.parent_path() / (stem + ending), failure))
        stem += suffix;
    const RE2 later(concat(RE2::QuoteMeta(stem), R"(_([1-9]\d{0,5}))", RE2::QuoteMeta(ending)), RE2::Latin1);
    std::set<int> numbers;
    for (fs::directory_iterator entry(fs::absolute(file).parent_path(), failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        if (int number = 0; RE2::FullMatch(entry->path().filename().string(), later, &number))
            numbers.insert(number);
    }
    std::vector<MoviePart> parts{{file.parent_path() / (stem + ending)}};
    const auto pathOf = [&](int number) { return file.parent_path() / concat(stem, "_", number, ending); };
    for (int last = 0; const int number : numbers) {
        if (number > last + 1)
            parts.push_back({pathOf(last + 1), false});
        parts.push_back({pathOf(number)});
        last = number;
    }
    return parts;
}

void refuseGap(const std::filesystem::path& file, const std::vector<MoviePart>& parts)
{
    const auto first = std::ranges::find_if(parts, &MoviePart::isPresent);
    const auto missing = std::ranges::find_if_not(first, parts.end(), &MoviePart::isPresent);
    if (std::ranges::any_of(missing, parts.end(), &MoviePart::isPresent)) {
        throw InputError({file.string()},
                         concat("it is one file of a split movie, from the middle of which ",
                                missing->path.filename().string(),
                                " is missing. To read the others all the same, give input as a list."),
                         "input");
    }
}

} // namespace

std::vector<std::filesystem::path> filesOfMovie(const std::filesystem::path& file, bool ofAllPositions,
                                                std::vector<std::string>& warnings)
{
    if (sniffFormat(file) != FileFormat::Tiff)
        return {file};
    std::vector<MoviePart> parts = microManagerPartsWith(file);
    refuseGap(file, parts);
    const std::vector<MoviePart> named = omePartsWith(file, ofAllPositions);
    if (!ofAllPositions)
        refuseGap(file, named);
    if (parts.size() < 2)
        parts.clear();
    parts.insert(parts.end(), named.begin(), named.end());

    std::vector<std::filesystem::path> files;
    std::vector<std::filesystem::path> missing;
    std::set<std::filesystem::path> seen;
    for (const MoviePart& part : parts) {
        if (seen.insert(part.path.lexically_normal()).second)
            (part.isPresent ? files : missing).push_back(part.path);
    }
    const std::string name = file.filename().string();
    if (files.size() > 1) {
        warnings.push_back(concat(name, " is one of the ", files.size(),
                                  " files of a split movie, which are all read: ", someFileNames(files),
                                  ". To read it alone, give input as a list."));
    }
    if (!missing.empty())
        warnings.push_back(
            concat(name, " is part of a split movie, of which these files are missing: ", someFileNames(missing), "."));
    return files.empty() ? std::vector{file} : files;
}

std::string someFileNames(const std::vector<std::filesystem::path>& files)
{
    constexpr std::size_t maxNamed = 20;
    std::vector<std::string> names(std::min(files.size(), maxNamed));
    for (std::size_t i = 0; i < names.size(); ++i)
        names[i] = files[i].filename().string();
    return concat(join(names, ", "), files.size() > maxNamed ? concat(" and ", files.size() - maxNamed, " more") : "");
}

} // namespace warpfit
