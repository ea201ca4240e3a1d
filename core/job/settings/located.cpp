#include "core/job/settings/located.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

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

std::string globEscaped(const std::string& text)
{
    std::string pattern;
    for (const char letter : text)
        pattern += concat(std::string_view("*?[\\").find(letter) == std::string_view::npos ? "" : "\\", letter);
    return pattern;
}

std::vector<fs::path> filesNamed(const fs::path& path)
{
    std::error_code ignored;
    if (fs::exists(path, ignored))
        return {path};
    // Folders that exist are taken literally, even if their names hold brackets.
    fs::path literal;
    fs::path pattern;
    for (const fs::path& part : path) {
        if (pattern.empty() && fs::exists(literal / part, ignored))
            literal /= part;
        else
            pattern /= part;
    }
    std::vector<fs::path> matches = matchingFiles(globEscaped(literal.string()) / pattern);
    std::ranges::sort(matches, inNaturalOrder);
    return matches;
}

} // namespace

void SettingPlace::fail(std::string_view problem) const
{
    throw InputError(place, concat(key, " ", problem), key);
}

std::vector<Input> InputList::resolve() const
{
    std::vector<Input> inputs;
    for (const Name& name : names) {
        if (name.input.array) {
            inputs.push_back(name.input);
            continue;
        }
        const std::vector<fs::path> paths = filesNamed(name.input.path);
        if (paths.empty())
            SettingPlace{key, name.place}.fail(
                concat("names ", name.input.path.string(), ", but there is no such file."));
        inputs.insert(inputs.end(), paths.begin(), paths.end());
    }
    return inputs;
}

fs::path InputList::oneFile(std::string_view what) const
{
    const std::vector<Input> inputs = resolve();
    if (inputs.size() != 1)
        fail(concat("names ", inputs.size(), " files, but must name one ", what, "."));
    if (inputs.front().array)
        fail(concat("names an array, but must name one ", what, "."));
    return fs::absolute(inputs.front().path);
}

bool inNaturalOrder(const fs::path& a, const fs::path& b)
{
    return std::pair(naturalKey(a.string()), a) < std::pair(naturalKey(b.string()), b);
}

} // namespace warpfit
