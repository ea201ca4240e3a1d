#include "core/tables/formats/text_table.h"

#include "core/base/text.h"
#include "core/io/files/text_encoding.h"
#include "core/io/files/zero_tail.h"
#include "core/tables/formats/delimited_rows.h"
#include "core/tables/formats/jcamp.h"
#include "core/tables/formats/separator.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

/// CR CR LF is one line end too. Python's csv module writes it on Windows.
void unifyLineEnds(std::string& text)
{
    if (text.find('\r') == std::string_view::npos)
        return;
    std::size_t length = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\r' || (text[i + 1] != '\n' && text.compare(i + 1, 2, "\r\n") != 0))
            text[length++] = text[i] == '\r' ? '\n' : text[i];
    }
    text.resize(length);
}

Place placeOfByte(std::string_view text, std::size_t at, const std::string& source)
{
    return {source, static_cast<int>(std::ranges::count(text.substr(0, at), '\n')) + 1, 1};
}

/// Instruments pad a field of fixed width with NULs, which become spaces. Any others are damage, or no text at all.
void blankOutPadding(std::string& text, const std::string& source)
{
    constexpr std::size_t widestField = 255;
    constexpr std::string_view edges = "\n\t;,|\" ";
    for (std::size_t at = text.find('\0'); at != std::string::npos; at = text.find('\0', at)) {
        const std::size_t end = text.find_first_not_of('\0', at);
        if (end == std::string::npos)
            return;
        const bool isAtEdge =
            edges.find(text[end]) != std::string::npos || (at > 0 && edges.find(text[at - 1]) != std::string::npos);
        if (!isAtEdge || end - at > widestField) {
            throw InputError(placeOfByte(text, at, source),
                             "this is not text, or any other kind of table that Warpfit reads. If it is UTF-16 with no "
                             "byte-order mark, set read.encoding to utf-16le or utf-16be.",
                             "read.encoding");
        }
        text.replace(at, end - at, end - at, ' ');
    }
}

std::string decodedTable(std::string bytes, const std::string& source, TableFile& file)
{
    std::string& encoding = file.options.encoding;
    encoding = encoding.empty() ? encodingOf(bytes) : encoding;
    const bool endsInLineFeed = bytes.ends_with('\n');
    DecodedText decoded = decodeText(std::move(bytes), encoding);
    std::string& text = decoded.text;
    unifyLineEnds(text);
    // The start of a file may end inside a character, and programs for ASCII add one byte of a line end to UTF-16.
    const std::size_t spareBytes = file.isWhole ? static_cast<std::size_t>(endsInLineFeed) : 3;
    if (decoded.bytesLeft > spareBytes) {
        throw InputError(placeOfByte(text, text.size(), source),
                         concat("this is not text in ", encoding, ", or any other kind of table that Warpfit reads. ",
                                "Set read.encoding to the file's encoding, or save it as UTF-8."),
                         "read.encoding");
    }
    if (!file.isWhole)
        text.erase(std::min(text.rfind('\n'), text.size()));
    blankOutPadding(text, source);
    removePadding(text, source);
    return std::move(text);
}

/// Where line number `lines`, from 0, starts.
std::size_t afterLines(std::string_view text, int lines)
{
    std::size_t at = 0;
    for (int line = 0; line < lines && at < text.size(); ++line)
        at = std::min(text.find('\n', at), text.size() - 1) + 1;
    return at;
}

/// Takes the hints of NIST's files and of Excel's `sep=` line, and returns the lines that they make needless.
int takeHints(std::string_view text, TableFile& file)
{
    const std::string_view head = text.substr(0, 1 << 14);
    const auto linesBefore = [head](std::size_t at) {
        return static_cast<int>(std::ranges::count(head.substr(0, at), '\n'));
    };
    if (const std::size_t header = head.rfind("\nData:");
        header != std::string_view::npos && head.find("NIST/ITL StRD") < header) {
        file.format = "NIST StRD";
        file.options.separator = file.options.separator.value_or(' ');
        return linesBefore(header + 1);
    }
    const std::size_t hint = head.find_first_not_of("\"\n");
    if (hint == std::string_view::npos || !head.substr(hint).starts_with("sep=") || hint + 4 >= head.size())
        return 0;
    if (!file.options.separator)
        file.options.separator = parseSeparator(head.substr(hint + 4, 1));
    return linesBefore(hint) + 1;
}

} // namespace

TableFile readText(std::string bytes, bool isWhole, const Reading& reading)
{
    const ReadOptions& given = reading.options;
    TableFile file{.format = "text", .options = given, .isWhole = isWhole};
    std::string text = decodedTable(std::move(bytes), reading.source, file);
    file.head = validUtf8(std::string_view(text).substr(0, std::min<std::size_t>(afterLines(text, 400), 1 << 18)));
    if (isJcamp(text)) {
        file.format = "JCAMP-DX";
        file.tables = jcampTables(text, isWhole, reading);
        return file;
    }
    file.options.skipRows = std::max(given.skipRows.value_or(0), takeHints(text, file));
    text.erase(0, afterLines(text, *file.options.skipRows));
    const Place start{reading.source, *file.options.skipRows + 1};
    const bool isSeparatorKnown = file.options.separator.has_value();
    if (!isSeparatorKnown) {
        const std::size_t sample = std::max(text.find('\n', 1 << 16), afterLines(text, 4));
        file.options.separator = judgeSeparator(std::string_view(text).substr(0, sample), start, given);
    }
    FoundTables found =
        findTables(std::make_shared<DelimitedRows>(std::move(text), *file.options.separator, start), reading);
    if (!isSeparatorKnown && !given.decimal)
        doubtLoneColumns(found);
    settleTables(std::move(found), file);
    return file;
}

} // namespace warpfit::tables
