#include "core/tables/labels.h"

#include "core/base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace warpfit::tables {
namespace {

/// One character for those that look alike, and that only the keyboard chooses between.
utf8proc_int32_t plainCharacter(utf8proc_int32_t character, void* /*unused*/)
{
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_ZS)
        return ' ';
    if (character >= 0xFF01 && character <= 0xFF5E) // ASCII in full width
        return character - 0xFF01 + '!';
    return character == 0xB5 ? 0x3BC : character; // the micro sign, and Greek mu
}

enum class Folding : std::uint8_t { None, LookAlikes, Case };

/// In Unicode's composed form (NFC), so that é is the same from every system.
std::string normalised(std::string_view text, Folding folding)
{
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                        (folding == Folding::Case ? UTF8PROC_CASEFOLD : 0));
    utf8proc_uint8_t* mapped = nullptr;
    const utf8proc_ssize_t length =
        utf8proc_map_custom(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped, options,
                            folding == Folding::None ? nullptr : plainCharacter, nullptr);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
    return length < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(mapped), length);
}

std::string labelFor(const std::string& written, const DataColumn& column)
{
    if (const auto named = column.valueLabels.find(written); named != column.valueLabels.end())
        return normalised(withoutBlanks(named->second), Folding::None);
    constexpr std::array<std::string_view, 4> wordsForNone{"NA", "N/A", "#N/A", "NaN"};
    return std::ranges::count(wordsForNone, written) > 0 ? "" : normalised(written, Folding::None);
}

bool isDitto(std::string_view written)
{
    return written == "\"" || written == "〃" || written == "”";
}

} // namespace

Labels labelsOf(const DataTable& table, const DataColumn& column, LabelCase rule)
{
    if (column.hasUncalculatedFormulas)
        throw InputError(*column.problem);
    Labels labels;
    std::unordered_map<std::string, std::uint32_t> bySpelling;
    std::unordered_map<std::string, std::uint32_t> byLabel;
    const auto codeOf = [&](const std::string& written, std::size_t row) {
        const std::string label = labelFor(written, column);
        const auto [entry, isNew] =
            byLabel.try_emplace(normalised(label, rule == LabelCase::Exact ? Folding::LookAlikes : Folding::Case),
                                static_cast<std::uint32_t>(labels.texts.size()));
        if (isNew)
            labels.texts.push_back(label);
        if (const std::string& known = labels.texts[entry->second];
            rule == LabelCase::Unstated && !isNew &&
            normalised(known, Folding::LookAlikes) != normalised(label, Folding::LookAlikes)) {
            throw InputError(table.placeOf(row, column),
                             concat("column ", inQuotes(column.name), " has both ", inQuotes(known), " and ",
                                    inQuotes(label), ", which differ only in case. Set read.labels to ignore_case if ",
                                    "they are the same, or to exact if they are not."),
                             "read.labels");
        }
        return entry->second;
    };
    labels.codes.reserve(table.rowCount());
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        const std::string written = table.written(row, column);
        if (row > 0 && isDitto(written)) {
            labels.codes.push_back(labels.codes.back());
            continue;
        }
        auto known = bySpelling.find(written);
        if (known == bySpelling.end())
            known = bySpelling.emplace(written, codeOf(written, row)).first;
        labels.codes.push_back(known->second);
    }
    return labels;
}

std::optional<std::string> findLabel(const Labels& labels, const DataColumn& column, std::string_view wanted,
                                     LabelCase rule)
{
    const Folding folding = rule == LabelCase::Ignored ? Folding::Case : Folding::LookAlikes;
    const std::string spelling(withoutBlanks(wanted));
    for (const std::string& sought : {normalised(spelling, folding), normalised(labelFor(spelling, column), folding)}) {
        for (const std::string& label : labels.texts) {
            if (!label.empty() && normalised(label, folding) == sought)
                return label;
        }
    }
    const double number = parseNumber(spelling).value_or(notANumber);
    const auto hasItsValue = [number](const std::string& label) {
        const Cell cell = Cell::parse(label);
        return (std::isnan(cell.withPoint) ? cell.withComma : cell.withPoint) == number;
    };
    if (std::ranges::count_if(labels.texts, hasItsValue) != 1)
        return std::nullopt;
    return *std::ranges::find_if(labels.texts, hasItsValue);
}

} // namespace warpfit::tables
