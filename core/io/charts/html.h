#pragma once

// The HTML of reports, in the subset that browsers, word processors and Qt's rich text all show.

#include "core/base/fact.h"
#include "core/io/data/table.h"

namespace warpfit {

/// A table for people.
struct Sheet {
    std::vector<std::vector<std::string>> rows;
    std::vector<Numbers> shades; ///< from 0 to 1, for the cells below the header; NaN or absent for none
    bool isText = false;         ///< so that it has no header, and its cells are aligned left
};

/// With its borders in attributes, so that they survive being pasted into a word processor.
[[nodiscard]] std::string sheetHtml(const Sheet& sheet);

/// A page that needs no other file. All text is escaped as it is added.
class HtmlPage {
public:
    explicit HtmlPage(std::string_view title);

    /// Level 2 is the highest below the title.
    void addHeading(int level, std::string_view text, bool startsPage = false);
    void addParagraph(std::string_view text);
    /// A paragraph for each.
    void addFacts(const Facts& facts);
    void addSheet(const Sheet& sheet);
    void addCode(std::string_view text);
    /// `picture` is markup: an SVG drawing or an img element.
    void addFigure(std::string_view picture, std::string_view caption);
    /// The same for pictures that stand side by side, with no caption.
    void addPictures(const std::vector<std::string>& pictures);

    [[nodiscard]] std::string text() const { return m_html + "</body></html>\n"; }

private:
    std::string m_html;
};

} // namespace warpfit
