#include "core/job/settings/read_settings.h"

#include "core/base/text.h"
#include "core/io/files/text_encoding.h"
#include "core/job/settings/common_settings.h"
#include "core/tables/formats/separator.h"

namespace warpfit {
namespace {

std::optional<char> parseDecimal(const std::string& text)
{
    if (text == "." || text == "point")
        return '.';
    return text == "," || text == "comma" ? std::optional(',') : std::nullopt;
}

/// One or both of dmy or mdy, and h:mm or m:ss.
std::optional<tables::TimeFormat> parseTimeFormat(const std::string& text)
{
    tables::TimeFormat format;
    for (const std::string& word : split(text, ' ')) {
        if ((word == "dmy" || word == "mdy") && !format.isDayFirst)
            format.isDayFirst = word == "dmy";
        else if ((word == "h:mm" || word == "m:ss") && !format.isHoursFirst)
            format.isHoursFirst = word == "h:mm";
        else
            return std::nullopt;
    }
    return format;
}

template <class Parse>
auto unless(Parse parse, const char* wanted)
{
    return [=](const std::string& text) { return parse(text) ? std::nullopt : std::optional<std::string>(wanted); };
}

} // namespace

Section readSection()
{
    using enum SettingType;
    return {
        "Reading tables",
        {
            {.key = "read.separator",
             .label = "Separator",
             .type = Text,
             .whenUnset = "from the file",
             .advanced = true,
             .validator = unless(tables::parseSeparator, "tab, comma, semicolon, pipe or space"),
             .help = "tab, comma, semicolon, pipe or space (any run of them), or the character in quotes."},
            {.key = "read.decimal",
             .label = "Decimal mark",
             .type = Text,
             .whenUnset = "from the file",
             .advanced = true,
             .validator = unless(parseDecimal, "point or comma"),
             .help = "point or comma, or the character in quotes."},
            {.key = "read.encoding",
             .label = "Encoding",
             .type = Text,
             .whenUnset = "from the file",
             .advanced = true,
             .validator = unless(isKnownEncoding, "an encoding, such as utf-8, utf-16le, windows-1252 or shift_jis"),
             .help = "Any that iconv knows."},
            {.key = "read.skip_rows",
             .label = "Lines to skip",
             .type = Integer,
             .whenUnset = "from the file",
             .range = {0, 1e9},
             .advanced = true,
             .help = "At the top of the file, or of each sheet."},
            {.key = "read.time_format",
             .label = "Time format",
             .type = Text,
             .whenUnset = "from the file",
             .choices = {"dmy", "mdy", "h:mm", "m:ss"},
             .advanced = true,
             .validator = unless(parseTimeFormat, "dmy, mdy, h:mm or m:ss"),
             .help =
                 "dmy or mdy says what 03/04/2024 means, and h:mm or m:ss what 1:30 means. For both, write dmy h:mm."},
            {.key = "read.labels",
             .label = "Case of labels",
             .type = Choice,
             .whenUnset = "an error if it matters",
             .choices = {"exact", "ignore_case"},
             .advanced = true,
             .help = "Whether labels that differ only in case, such as Control and CONTROL, are two or one."},
        }};
}

tables::ReadOptions readOptionsOf(const Settings& settings)
{
    const std::optional<double> skipped = settings.optionalNumber("read.skip_rows");
    return {.separator = tables::parseSeparator(settings.text("read.separator")),
            .decimal = parseDecimal(settings.text("read.decimal")),
            .encoding = settings.text("read.encoding"),
            .skipRows = skipped ? std::optional(static_cast<int>(*skipped)) : std::nullopt,
            .timeFormat = parseTimeFormat(settings.text("read.time_format")).value_or(tables::TimeFormat()),
            .labelCase = settings.has("read.labels") ? settings.choice<tables::LabelCase>("read.labels")
                                                     : tables::LabelCase::Unstated,
            .memoryBytes = performanceOf(settings).hostBudgetBytes};
}

} // namespace warpfit
