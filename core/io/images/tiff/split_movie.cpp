#include "core/io/images/tiff/split_movie.h"

#include "core/base/text.h"
#include "core/io/files/zero_tail.h"
#include "core/io/images/tiff/micro_manager.h"
#include "core/io/images/tiff/ome.h"
#include "core/io/images/tiff/tiff_page.h"

#include <algorithm>
#include <re2/re2.h>
#include <set>

namespace warpfit {
namespace {

/// The name of a Micro-Manager file: "a_MMStack_Pos0", "_1" and ".ome.tif".
struct StackName {
    std::string stem;
    std::string suffix;
    std::string ending;
};

std::optional<StackName> stackNameOf(const std::filesystem::path& file)
{
    static const RE2 stack(R"(((?:.*_)?(?:MMStack|NDTiffStack).*?)(_[1-9]\d{0,5})?((?:\.ome)?\.tiff?))", RE2::Latin1);
    StackName name;
    if (!RE2::FullMatch(file.filename().string(), stack, &name.stem, &name.suffix, &name.ending))
        return std::nullopt;
    return name;
}

/// The number of the position that a Micro-Manager file is named after. Nothing for a file of all positions.
std::optional<std::int32_t> namedPositionOf(const std::filesystem::path& file)
{
    const std::optional<StackName> name = stackNameOf(file);
    std::error_code ignored;
    if (!name || name->stem.find("MMStack_") == std::string::npos || !std::filesystem::is_regular_file(file, ignored) ||
        sniffFormat(file) != FileFormat::Tiff)
        return std::nullopt;
    TiffStructure tiff(file);
    return onlyPositionOfStack(tiff);
}

bool isOfOtherPosition(const std::filesystem::path& file, std::optional<std::int32_t> position)
{
    return position && namedPositionOf(file).value_or(*position) != *position;
}

/// Whether the file is empty, all zeros, or a TIFF that ends before its first page does.
bool endsBeforeFirstPage(const std::filesystem::path& file)
{
    const std::uint64_t zerosFrom = startOfLastZeros(file);
    if (zerosFrom == 0 || sniffFormat(file) != FileFormat::Tiff)
        return zerosFrom == 0;
    TiffStructure tiff(file);
    const std::optional<TiffDirectory> first = tiff.directoryAt(tiff.firstOffset());
    return !first || !describesPage(*first) || !locatePixels(tiff, *first, formatOfPage(tiff, *first, 0), zerosFrom);
}

/// Micro-Manager goes on from a.ome.tif in a_1.ome.tif, and so on. The name of a position may end in a number too, so
/// a file is a later part only if the first is there, and is of the same position.
std::vector<MoviePart> microManagerPartsWith(const std::filesystem::path& file)
{
    namespace fs = std::filesystem;
    const std::optional<StackName> name = stackNameOf(file);
    if (!name)
        return {};
    const std::optional<std::int32_t> position = namedPositionOf(file);
    const std::string& ending = name->ending;
    const fs::path first = file.parent_path() / (name->stem + ending);
    std::error_code failure;
    const bool hasFirst = fs::is_regular_file(first, failure) && !isOfOtherPosition(first, position);
    const std::string stem = hasFirst ? name->stem : name->stem + name->suffix;
    const RE2 later(concat(RE2::QuoteMeta(stem), R"(_([1-9]\d{0,5}))", RE2::QuoteMeta(ending)), RE2::Latin1);
    std::set<int> numbers;
    for (fs::directory_iterator entry(fs::absolute(file).parent_path(), failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        if (int number = 0; RE2::FullMatch(entry->path().filename().string(), later, &number) &&
                            !isOfOtherPosition(entry->path(), position))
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
    if (files.size() > 1)
        std::erase_if(files, [&warnings](const auto& part) { return skipsUnstartedPart(part, warnings); });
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

bool skipsUnstartedPart(const std::filesystem::path& file, std::vector<std::string>& warnings)
{
    const std::optional<StackName> name = stackNameOf(file);
    if (!name || name->suffix.empty())
        return false;
    const auto isThere = [&](const std::string& suffix) {
        std::error_code ignored;
        return std::filesystem::is_regular_file(file.parent_path() / (name->stem + suffix + name->ending), ignored);
    };
    const std::string next = concat("_", parseInteger(name->suffix.substr(1)).value_or(0) + 1);
    if (!isThere("") || !isThere(name->suffix) || isThere(next) || !endsBeforeFirstPage(file))
        return false;
    warnings.push_back(concat(file.string(), ", the last file of a split movie, was cut short before its first frame. ",
                              "The frames of the other files will be used."));
    return true;
}

void removeOtherPositions(const std::filesystem::path& file, std::vector<std::filesystem::path>& others)
{
    if (others.empty())
        return;
    const std::optional<std::int32_t> position = namedPositionOf(file);
    std::erase_if(others, [&position](const auto& other) { return isOfOtherPosition(other, position); });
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
