#include "core/job/settings/read_settings.h"

#include "core/io/files/text_encoding.h"
#include "core/job/settings/common_settings.h"
#include "core/tables/table_file.h"

namespace warpfit {
namespace {

std::optional<char> parseDecimal(const std::string& text)
{
    if (text == "." || text == "point")
        return '.';
    return text == "," || text == "comma" ? std::optional(',') : std::nullopt;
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
        }};
}

tables::ReadOptions readOptionsOf(const Settings& settings)
{
    const std::optional<double> skipped = settings.optionalNumber("read.skip_rows");
    return {.separator = tables::parseSeparator(settings.text("read.separator")),
            .decimal = parseDecimal(settings.text("read.decimal")),
            .encoding = settings.text("read.encoding"),
            .skipRows = skipped ? std::optional(static_cast<int>(*skipped)) : std::nullopt,
            .memoryBytes = performanceOf(settings).hostBudgetBytes};
}

} // namespace warpfit
