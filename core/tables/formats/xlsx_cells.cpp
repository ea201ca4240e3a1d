#include "core/tables/formats/xlsx_cells.h"

#include "core/base/text.h"
#include "core/io/files/text_encoding.h"
#include "core/tables/formats/xlsx_package.h"

#include <re2/re2.h>
#include <utf8proc.h>

namespace warpfit::tables {
namespace {

/// Excel writes a character that XML cannot hold as _x000D_.
std::string unescaped(std::string text)
{
    static const RE2 escape("_x([[:xdigit:]]{4})_");
    constexpr std::size_t length = 7;
    std::string plain;
    std::size_t done = 0;
    for (std::size_t at = text.find("_x"); at != std::string::npos; at = text.find("_x", std::max(at + 1, done))) {
        if (int code = 0; RE2::FullMatch(text.substr(at, length), escape, RE2::Hex(&code))) {
            std::array<utf8proc_uint8_t, 4> bytes{};
            plain.append(text, done, at - done);
            plain.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
            done = at + length;
        }
    }
    text = plain.append(text, done);
    // A cell's line breaks are spaces in a name.
    static const RE2 lineBreak(R"([ \x00]*[\r\n][\s\x00]*|\x00)");
    if (text.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
        RE2::GlobalReplace(&text, lineBreak, " ");
    return validUtf8(text);
}

/// Text that may be in runs of different fonts.
std::string richText(pugi::xml_node item)
{
    std::string text = childNamed(item, "t").text().get();
    for (const pugi::xml_node run : item)
        text += isNamed(run.name(), "r") ? childNamed(run, "t").text().get() : "";
    return unescaped(std::move(text));
}

/// The numbers are those of ECMA-376, part 1, 18.8.30.
Cell::Form formOfBuiltIn(int format)
{
    const auto isIn = [format](int first, int last) { return format >= first && format <= last; };
    if (isIn(9, 10))
        return Cell::Form::Percent;
    return isIn(14, 22) || isIn(27, 36) || isIn(45, 47) || isIn(50, 58) ? Cell::Form::Time : Cell::Form::Plain;
}

Cell::Form formOfCode(std::string code)
{
    // Quoted or escaped text, colours, conditions and locales show nothing of the number. [h] does.
    static const RE2 decoration(R"re((?i)"[^"]*"|[\\_*].|\[[^hms\]][^\]]*\]|\[magenta\]|general|standard)re");
    RE2::GlobalReplace(&code, decoration, "");
    if (code.find('%') != std::string::npos)
        return Cell::Form::Percent;
    const bool hasDigits = code.find('#') != std::string::npos || code.starts_with('0'); // as in 0.0 ms
    return !hasDigits && code.find_first_of("ymdhsYMDHS") != std::string::npos ? Cell::Form::Time : Cell::Form::Plain;
}

} // namespace

XlsxCells::XlsxCells(pugi::xml_node sharedStrings, pugi::xml_node styles, bool countsFrom1904)
    : m_countsFrom1904(countsFrom1904)
{
    for (const pugi::xml_node item : sharedStrings)
        m_shared.push_back(m_texts->textCell(richText(item)));
    std::map<int, Cell::Form> own;
    for (const pugi::xml_node format : childNamed(styles, "numFmts"))
        own[format.attribute("numFmtId").as_int()] = formOfCode(format.attribute("formatCode").value());
    for (const pugi::xml_node style : childNamed(styles, "cellXfs")) {
        const int format = style.attribute("numFmtId").as_int();
        m_styles.push_back(own.contains(format) ? own[format] : formOfBuiltIn(format));
    }
}

Cell XlsxCells::cellOf(pugi::xml_node node, bool isCalculated)
{
    const std::string_view type = node.attribute("t").as_string("n");
    const pugi::xml_node saved = childNamed(node, "v");
    const std::string_view value = saved.text().get();
    if (type == "s") {
        const auto index = static_cast<std::size_t>(parseInteger(value).value_or(-1));
        return index < m_shared.size() ? m_shared[index] : Cell::parse(value.empty() ? "" : "(lost text)");
    }
    if (type == "inlineStr")
        return m_texts->textCell(richText(childNamed(node, "is")));
    if (const pugi::xml_node formula = childNamed(node, "f");
        formula && (!isCalculated || (value.empty() && (type != "str" || !saved))))
        return Cell::stored(notANumber, m_texts->keep(concat("=", validUtf8(formula.text().get()))),
                            Cell::Form::Formula);
    if (type == "n")
        return numberOf(value, node.attribute("s").as_uint());
    if (type == "b")
        return Cell::parse(value == "0" ? "FALSE" : "TRUE");
    // A time of day in ISO's form starts with T.
    return m_texts->textCell(unescaped(std::string(value.substr(type == "d" && value.starts_with('T') ? 1 : 0))));
}

Cell XlsxCells::numberOf(std::string_view saved, std::size_t style)
{
    const std::optional<double> value = parseNumber(saved);
    if (!value)
        return m_texts->textCell(validUtf8(saved));
    const Cell::Form form = style < m_styles.size() ? m_styles[style] : Cell::Form::Plain;
    if (form == Cell::Form::Time)
        return m_texts->textCell(spreadsheetTime(*value, m_countsFrom1904));
    if (form == Cell::Form::Plain)
        return m_texts->numberCell(*value);
    // Moving the point in the text makes 0.07 exactly 7, which multiplying does not.
    const double percent = parseNumber(exactNumber(*value) + "e2").value_or(100 * *value);
    return Cell::stored(percent, m_texts->keep(shownNumber(percent) + "%"), form);
}

} // namespace warpfit::tables
