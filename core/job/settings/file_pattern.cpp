#include "core/job/settings/file_pattern.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/output_folder.h"
#include "core/job/settings/located.h"

#include <algorithm>
#include <map>

namespace warpfit {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// Text that sorts naturally: numbers are padded to one length, and a name ends (at its dot) before any letter.
std::string naturalKey(const std::string& name)
{
    constexpr std::size_t paddedDigits = 24;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        if (digits > 0)
            key += std::string(paddedDigits - std::min(digits, paddedDigits), '0') + name.substr(at, digits);
        else
            key += name[at] == '.' ? '\1' : name[at];
        at += std::max<std::size_t>(digits, 1);
    }
    return key;
}

std::string withEscapes(const std::string& text, std::string_view special)
{
    std::string pattern;
    for (const char letter : text)
        pattern += concat(special.find(letter) == std::string_view::npos ? "" : "\\", letter);
    return pattern;
}

/// Those of Microsoft Office, LibreOffice, Emacs and the filelock package.
bool isLockFile(const std::string& name)
{
    return name.starts_with("~$") || name.starts_with(".~lock.") || name.starts_with(".#") || name.ends_with(".lock");
}

/// As the shell's **, it enters neither hidden folders nor links to folders, which could lead round in a circle.
Paths withSubfolders(Paths folders)
{
    for (std::size_t i = 0; i < folders.size(); ++i) {
        std::error_code failure;
        for (fs::directory_iterator entry(folders[i] / ".", failure); !failure && entry != end(entry);
             entry.increment(failure)) {
            const fs::path name = entry->path().filename();
            if (std::error_code ignored;
                !name.string().starts_with('.') && !entry->is_symlink(ignored) && entry->is_directory(ignored))
                folders.push_back(folders[i] / name);
        }
    }
    std::ranges::sort(folders);
    folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
    return folders;
}

/// The files under `paths` that match the remaining `parts` of a pattern.
Paths matchParts(Paths paths, std::span<const std::string> parts)
{
    if (parts.empty() || paths.empty()) {
        std::erase_if(paths, [](const fs::path& path) {
            std::error_code ignored;
            return isLockFile(path.filename()) || fs::is_directory(path, ignored);
        });
        return paths;
    }
    const std::string& part = parts.front();
    if (part.starts_with("**"))
        paths = withSubfolders(std::move(paths));
    if (part == "**" && parts.size() > 1)
        return matchParts(std::move(paths), parts.subspan(1));
    const auto matchAs = [&](const std::string& pattern) {
        Paths found;
        for (const fs::path& folder : paths)
            std::ranges::move(matchingFiles(fs::path(withEscapes(folder, "*?[\\")) / pattern),
                              std::back_inserter(found));
        return matchParts(std::move(found), parts.subspan(1));
    };
    const Paths literal = part.find('[') == std::string::npos ? Paths() : matchAs(withEscapes(part, "[\\"));
    return literal.empty() ? matchAs(part) : literal;
}

Paths withoutResults(const Paths& files)
{
    std::map<fs::path, std::set<std::string>> results;
    Paths others;
    for (const fs::path& file : files) {
        const auto [names, isNew] = results.try_emplace(file.parent_path());
        if (isNew)
            names->second = OutputFolder::resultsIn(file.parent_path());
        if (!names->second.contains(file.filename()))
            others.push_back(file);
    }
    return others;
}

} // namespace

Paths filesNamed(const fs::path& path)
{
    std::error_code ignored;
    if (fs::exists(path, ignored))
        return {path};
    // Folders that exist are taken literally, whatever their names hold.
    fs::path literal;
    std::vector<std::string> parts;
    for (const fs::path& part : path) {
        if (parts.empty() && fs::exists(literal / part, ignored))
            literal /= part;
        else
            parts.push_back(part);
    }
    Paths matches = matchParts({literal}, parts);
    if (Paths others = withoutResults(matches); !others.empty())
        matches = std::move(others);

    std::vector<std::pair<std::string, std::string>> keyed;
    keyed.reserve(matches.size());
    for (const fs::path& match : matches)
        keyed.emplace_back(naturalKey(match), match);
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, matches.begin(), [](const auto& one) { return one.second; });
    return matches;
}

bool inNaturalOrder(const fs::path& a, const fs::path& b)
{
    return std::pair(naturalKey(a.string()), a) < std::pair(naturalKey(b.string()), b);
}

} // namespace warpfit
