#include "core/io/charts/html.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

constexpr std::string_view style =
    "body{font-family:sans-serif;color:#222;max-width:1100px;margin:2em auto;padding:0 1em;line-height:1.4}"
    "table{font-size:small}th{background:#f1f3f5}figure{display:inline-block;vertical-align:top;width:520px;margin:0 "
    "1em 1em 0}"
    "figcaption{font-size:small}pre{background:#f1f3f5;padding:1em;white-space:pre-wrap}"
    "svg{max-width:100%;vertical-align:top}";

std::string element(std::string_view tag, std::string_view text)
{
    return concat("<", tag, ">", escapedHtml(text), "</", tag, ">\n");
}

/// From white to a blue on which black text can still be read.
std::string shadeColour(double shade)
{
    std::string colour = "#";
    for (const double darkest : {74.0, 163.0, 223.0}) {
        const auto level =
            static_cast<std::size_t>(std::lround(std::lerp(255.0, darkest, std::clamp(shade, 0.0, 1.0))));
        colour += {"0123456789abcdef"[level / 16], "0123456789abcdef"[level % 16]};
    }
    return colour;
}

} // namespace

std::string sheetHtml(const Sheet& sheet)
{
    std::string html = "<table border='1' cellspacing='0' cellpadding='4' "
                       "style='border-collapse:collapse;border-color:#bbb;border-style:solid'>\n";
    for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
        const std::string_view tag = row == 0 && !sheet.isText ? "th" : "td";
        html += "<tr>";
        for (std::size_t i = 0; i < sheet.rows[row].size(); ++i) {
            const double shade = row > 0 && row <= sheet.shades.size() ? sheet.shades[row - 1][i] : notANumber;
            html += concat("<", tag, " align='", i == 0 || sheet.isText ? "left" : "right", "'",
                           std::isnan(shade) ? "" : concat(" bgcolor='", shadeColour(shade), "' style='color:#000'"),
                           ">", escapedHtml(sheet.rows[row][i]), "</", tag, ">");
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

HtmlPage::HtmlPage(std::string_view title)
    : m_html(concat("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>", element("title", title), "<style>",
                    style, "</style></head><body>\n", element("h1", title)))
{
}

void HtmlPage::addHeading(int level, std::string_view text, bool startsPage)
{
    m_html += concat("<h", level, startsPage ? " style='page-break-before:always'>" : ">", escapedHtml(text), "</h",
                     level, ">\n");
}

void HtmlPage::addParagraph(std::string_view text)
{
    m_html += element("p", text);
}

void HtmlPage::addFacts(const Facts& facts)
{
    for (const Fact& fact : facts)
        m_html += concat("<p><b>", escapedHtml(fact.label), ".</b> ", escapedHtml(fact.value), "</p>\n");
}

void HtmlPage::addSheet(const Sheet& sheet)
{
    m_html += sheetHtml(sheet);
}

void HtmlPage::addCode(std::string_view text)
{
    m_html += element("pre", text);
}

void HtmlPage::addFigure(std::string_view picture, std::string_view caption)
{
    m_html += concat("<figure>", picture, element("figcaption", caption), "</figure>\n");
}

void HtmlPage::addPictures(const std::vector<std::string>& pictures)
{
    m_html += concat("<p>", join(pictures, ""), "</p>\n");
}

} // namespace warpfit
