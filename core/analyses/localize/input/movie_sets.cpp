#include "core/analyses/localize/input/movie_sets.h"

#include "core/base/text.h"
#include "core/io/images/tiff/split_movie.h"

#include <algorithm>
#include <map>

namespace warpfit::localize {
namespace {

/// A file's name without its ending, after the names of as many folders above it.
std::string nameWithFolders(const Input& input, int folders)
{
    const std::filesystem::path path = std::filesystem::path(input.fullName()).lexically_normal();
    std::string name = path.stem().extension() == ".ome" ? path.stem().stem() : path.stem();
    for (auto above = path.parent_path(); folders-- > 0 && above.has_filename(); above = above.parent_path())
        name = concat(above.filename().string(), "_", name);
    return name;
}

/// Files of one name in different folders are told apart by those, and any others by a number.
void nameSets(std::vector<MovieSet>& sets)
{
    constexpr int maxFolders = 3;
    std::map<std::string, int> uses;
    for (int folders = 0; folders <= maxFolders + 1 && uses.size() < sets.size(); ++folders) {
        uses.clear();
        for (int number = 1; MovieSet & set : sets) {
            const Input& first = set.files.names.front().input;
            set.name = folders <= maxFolders ? nameWithFolders(first, folders)
                                             : concat(nameWithFolders(first, 0), "_", number++);
            ++uses[set.name];
        }
    }
}

} // namespace

std::vector<MovieSet> movieSetsOf(const ImageSpec& spec)
{
    std::vector<MovieSet> sets;
    std::map<std::filesystem::path, std::size_t> setOfFile;
    const auto keyOf = [](const std::filesystem::path& path) {
        return std::filesystem::absolute(path).lexically_normal();
    };
    for (const Input& input : spec.input.resolve()) {
        auto known = input.array ? setOfFile.end() : setOfFile.find(keyOf(input.path));
        if (known != setOfFile.end()) {
            sets[known->second].files.names.push_back({input, spec.input.place});
            continue;
        }
        std::vector<std::string> ignored;
        const auto parts = input.array ? std::vector<std::filesystem::path>()
                                       : filesOfMovie(input.path, spec.planes.position.has_value(), ignored);
        for (const std::filesystem::path& part : parts) {
            if (keyOf(part) != keyOf(input.path))
                setOfFile.emplace(keyOf(part), sets.size());
        }
        const SettingPlace& setting = spec.input;
        sets.push_back({.files = {setting, {{input, spec.input.place}}, spec.input.isPlural}});
    }
    nameSets(sets);
    return sets;
}

} // namespace warpfit::localize
