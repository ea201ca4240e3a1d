#include "core/tables/formats/xlsx.h"

#include "core/base/c_library.h"
#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/files/text_encoding.h"
#include "core/tables/formats/xlsx_cells.h"
#include "core/tables/formats/xlsx_package.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

constexpr int maxSheetRows = 1 << 30; ///< some writers go beyond Excel's million

/// 27 for "AB7".
std::optional<std::size_t> columnOf(std::string_view reference)
{
    std::size_t number = 0;
    for (const char letter : reference.substr(0, 3))
        number = letter >= 'A' && letter <= 'Z' ? 26 * number + (letter - 'A' + 1) : number;
    return number > 0 ? std::optional(number - 1) : std::nullopt;
}

/// From "A2:B11".
CellRange rangeOf(std::string_view reference)
{
    const auto lineOf = [](std::string_view cell) {
        const std::string_view digits = cell.substr(std::min(cell.find_first_of("0123456789"), cell.size()));
        return static_cast<int>(std::min<std::int64_t>(parseInteger(digits).value_or(0), maxSheetRows));
    };
    const std::string_view first = reference.substr(0, reference.find(':'));
    const std::string_view last = reference.substr(reference.find(':') + 1);
    return {lineOf(first), lineOf(last), columnOf(first).value_or(0), columnOf(last).value_or(0)};
}

/// Programs that cannot calculate save 0 with every formula, and ask Excel to calculate when it opens the file.
bool hasOnlyZerosForFormulas(pugi::xml_node sheetData)
{
    return !sheetData.find_node([](pugi::xml_node node) {
        if (!isNamed(node.name(), "f"))
            return false;
        const std::string_view value = childNamed(node.parent(), "v").text().get();
        return !value.empty() && parseNumber(value) != 0;
    });
}

std::string partOfType(const std::vector<Relationship>& links, std::string_view type, const std::string& usual)
{
    const auto found = std::ranges::find(links, type, &Relationship::type);
    return found == links.end() ? usual : found->part;
}

class Workbook {
public:
    Workbook(std::string_view bytes, Reading reading)
        : m_source(reading.source), m_reading(std::move(reading)),
          m_package(bytes, {m_source}, m_reading.options.memoryBytes),
          m_part(partOfType(m_package.relationshipsOf(""), "officeDocument", "xl/workbook.xml")),
          m_document(m_package.xml(m_part)), m_links(m_package.relationshipsOf(m_part)),
          m_cells(m_package.xml(partOfType(m_links, "sharedStrings", "xl/sharedStrings.xml")).document_element(),
                  m_package.xml(partOfType(m_links, "styles", "xl/styles.xml")).document_element(),
                  element("workbookPr").attribute("date1904").as_bool())
    {
        if (!element("sheets"))
            throw InputError({m_source},
                             "this is a zip archive, but no Excel workbook. Save the table as .xlsx or CSV.");
    }

    FoundTables tables() &&
    {
        std::vector<std::string> hidden;
        for (const pugi::xml_node sheet : element("sheets")) {
            const std::string name = validUtf8(sheet.attribute("name").value());
            if (std::string_view(sheet.attribute("state").as_string("visible")) == "visible" || isAskedFor(name))
                readSheet(sheet, name);
            else
                hidden.push_back(inQuotes(name));
        }
        if (!hidden.empty()) {
            m_found.warnings.push_back(concat(m_source, ": left out ", counted(std::ssize(hidden), "hidden sheet"),
                                              ": ", join(hidden, ", "), ". To use one, name it in tables."));
        }
        return std::move(m_found);
    }

private:
    [[nodiscard]] pugi::xml_node element(std::string_view name) const
    {
        return childNamed(m_document.document_element(), name);
    }

    /// A sheet with several tables gives them names that start with its own.
    [[nodiscard]] bool isAskedFor(const std::string& name) const
    {
        return std::ranges::any_of(m_reading.options.tableNames, [&name](const std::string& pattern) {
            return (pattern != "*" && matchesGlob(pattern, name)) || pattern.starts_with(name + " / ");
        });
    }

    void readSheet(pugi::xml_node sheet, const std::string& name)
    {
        const auto id = sheet.find_attribute([](pugi::xml_attribute one) { return isNamed(one.name(), "id"); });
        if (*id.value() == 0)
            return; // a module of macros
        const auto link = std::ranges::find(m_links, id.value(), &Relationship::id);
        const pugi::xml_document part = m_package.xml(link == m_links.end() ? "" : link->part);
        if (!part.document_element())
            throw InputError({m_source}, concat("the sheet ", inQuotes(name), " is missing. The file is damaged."));
        m_reading.source = concat(m_source, " [", name, "]");
        const auto rows = std::make_shared<SheetRows>(m_cells.texts());
        const std::vector<int> hidden = readCells(childNamed(part.document_element(), "sheetData"), *rows);
        for (const pugi::xml_node merged : childNamed(part.document_element(), "mergeCells"))
            rows->merge(rangeOf(merged.attribute("ref").value()), m_reading);
        if (const std::size_t count = rows->remove(hidden); count > 0) {
            m_found.warnings.push_back(concat(m_reading.source, ": left out ",
                                              counted(static_cast<std::int64_t>(count), "hidden row"), ", from row ",
                                              hidden.front(), ". To use them, show them in the sheet."));
        }
        addTablesOfSheet(name, rows, m_reading, m_found);
    }

    /// Returns the lines that are hidden.
    std::vector<int> readCells(pugi::xml_node sheetData, SheetRows& rows)
    {
        const bool isCalculated =
            !element("calcPr").attribute("fullCalcOnLoad").as_bool() || !hasOnlyZerosForFormulas(sheetData);
        std::vector<int> hidden;
        for (int line = 0; const pugi::xml_node row : sheetData) {
            throwIfStopped(m_reading.stop);
            const char* number = row.attribute("r").value();
            const std::int64_t wanted = *number == 0 ? line + 1 : parseInteger(number).value_or(0);
            if (wanted <= line || wanted > maxSheetRows)
                throw InputError({m_reading.source},
                                 concat("a row is numbered ", inQuotes(number), ". The file is damaged."));
            line = static_cast<int>(wanted);
            if (row.attribute("hidden").as_bool())
                hidden.push_back(line);
            for (std::size_t column = 0; const pugi::xml_node node : row) {
                column = columnOf(node.attribute("r").value()).value_or(column);
                rows.add(line, column++, m_cells.cellOf(node, isCalculated), m_reading);
            }
        }
        return hidden;
    }

    std::string m_source;
    Reading m_reading; ///< whose source is the sheet that is being read
    XlsxPackage m_package;
    std::string m_part;
    pugi::xml_document m_document;
    std::vector<Relationship> m_links;
    XlsxCells m_cells;
    FoundTables m_found;
};

} // namespace

TableFile readXlsx(std::string_view bytes, Reading reading)
{
    TableFile file = sheetFile("Excel workbook", reading.options);
    settleTables(Workbook(bytes, std::move(reading)).tables(), file);
    return file;
}

} // namespace warpfit::tables
