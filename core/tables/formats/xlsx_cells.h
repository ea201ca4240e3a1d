#pragma once

#include "core/tables/formats/sheet_rows.h"

#include <pugixml.hpp>

namespace warpfit::tables {

/// Turns a workbook's `c` elements into cells, as its shared strings and number formats show them.
class XlsxCells {
public:
    XlsxCells(pugi::xml_node sharedStrings, pugi::xml_node styles, bool countsFrom1904);

    /// `isCalculated` is false if the values that are saved with formulas are only stand-ins.
    [[nodiscard]] Cell cellOf(pugi::xml_node node, bool isCalculated);
    [[nodiscard]] const std::shared_ptr<CellTexts>& texts() const { return m_texts; }

private:
    [[nodiscard]] Cell numberOf(std::string_view saved, std::size_t style);

    std::shared_ptr<CellTexts> m_texts = std::make_shared<CellTexts>();
    std::vector<Cell> m_shared;
    std::vector<Cell::Form> m_styles;
    bool m_countsFrom1904;
};

} // namespace warpfit::tables
