#include "core/tables/formats/xlsx.h"

#include "core/base/text.h"
#include "core/io/files/zip_archive.h"
#include "core/tables/formats/separator.h"
#include "core/tables/layout/layouts.h"

#include <pugixml.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace warpfit::tables {
namespace {

class Package {
public:
    Package(std::string_view bytes, const Place& file, std::size_t memoryBytes)
        : m_file(file), m_zip(bytes, file),
          m_longestPart(std::min(bytes.size() * deflatesBest, memoryBytes / bytesPerByte))
    {
    }

    /// Empty if there is no such part.
    [[nodiscard]] pugi::xml_document xml(const std::string& name) const
    {
        pugi::xml_document document;
        const std::optional<std::string> member = m_zip.spellingOf(name);
        if (!member)
            return document;
        if (const std::uint64_t size = m_zip.sizeOf(*member).value_or(0); size > m_longestPart) {
            throw InputError(m_file, concat(name, " unpacks to ", byteSize(static_cast<double>(size)),
                                            ", but the file's size and the memory budget limit it to ",
                                            byteSize(static_cast<double>(m_longestPart)), "."));
        }
        const std::string text = m_zip.head(*member, SIZE_MAX);
        const auto parsed =
            document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
        if (!parsed)
            throw InputError(m_file,
                             concat(name, " is damaged at byte ", parsed.offset, ": ", parsed.description(), "."));
        return document;
    }

private:
    static constexpr std::size_t deflatesBest = 1032;
    static constexpr std::size_t bytesPerByte = 6; ///< of a parsed tree

    Place m_file;
    ZipArchive m_zip;
    std::size_t m_longestPart;
};

/// Whatever prefix the writer gave the namespace.
bool isNamed(std::string_view name, std::string_view wanted)
{
    return name.substr(name.find(':') + 1) == wanted;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name)
{
    return parent.find_child([name](pugi::xml_node node) { return isNamed(node.name(), name); });
}

/// Text that may be in runs of different fonts.
std::string richText(pugi::xml_node item)
{
    std::string text = child(item, "t").text().get();
    for (const pugi::xml_node run : item)
        text += isNamed(run.name(), "r") ? child(run, "t").text().get() : "";
    return text;
}

/// The numbers of the styles that show a time with no date. Such a cell holds a fraction of a day.
std::set<int> timeStyles(pugi::xml_node styles)
{
    std::set<int> formats{18, 19, 20, 21, 45, 46, 47};
    for (const pugi::xml_node format : child(styles, "numFmts")) {
        const std::string_view code = format.attribute("formatCode").value();
        if (code.find(':') != std::string_view::npos && code.find_first_of("yYdD") == std::string_view::npos)
            formats.insert(format.attribute("numFmtId").as_int());
    }
    std::set<int> found;
    for (int number = 0; const pugi::xml_node style : child(styles, "cellXfs")) {
        if (formats.contains(style.attribute("numFmtId").as_int()))
            found.insert(number);
        ++number;
    }
    return found;
}

class SheetRows final : public Rows {
public:
    SheetRows(pugi::xml_node sheetData, const std::vector<std::string>& shared, int skipped, const Place& sheet)
    {
        for (int line = 0; const pugi::xml_node row : sheetData) {
            const char* number = row.attribute("r").value();
            const std::int64_t wanted = *number == 0 ? line + 1 : parseInteger(number).value_or(0);
            if (wanted < 1 || wanted > maxRows)
                throw InputError(sheet, concat("a row is numbered ", inQuotes(number), ". The file is damaged."));
            line = static_cast<int>(wanted);
            SparseRow sparse{line};
            for (std::size_t column = 0; const pugi::xml_node node : row) {
                column = columnOf(node.attribute("r").value()).value_or(column);
                if (const Cell cell = cellOf(node, shared); !cell.isEmpty())
                    sparse.cells.emplace_back(column, cell);
                ++column;
            }
            if (!sparse.cells.empty() && line > skipped)
                m_rows.push_back(std::move(sparse));
        }
    }

    [[nodiscard]] std::size_t size() const override { return m_rows.size(); }
    [[nodiscard]] char separator() const override { return 0; }

    void read(std::size_t index, Row& row) const override
    {
        row.line = m_rows[index].line;
        row.cells.clear();
        for (const auto& [column, cell] : m_rows[index].cells) {
            row.cells.resize(std::max(row.width(), column + 1));
            row.cells[column] = cell;
        }
    }

private:
    static constexpr int maxRows = 1 << 30; ///< some writers go beyond Excel's million

    struct SparseRow {
        int line = 0;
        std::vector<std::pair<std::size_t, Cell>> cells;
    };

    /// 27 for "AB7".
    static std::optional<std::size_t> columnOf(std::string_view reference)
    {
        std::size_t number = 0;
        for (const char letter : reference.substr(0, 3))
            number = letter >= 'A' && letter <= 'Z' ? 26 * number + (letter - 'A' + 1) : number;
        return number > 0 ? std::optional(number - 1) : std::nullopt;
    }

    Cell cellOf(pugi::xml_node node, const std::vector<std::string>& shared)
    {
        const std::string_view type = node.attribute("t").as_string("n");
        const std::string_view value = child(node, "v").text().get();
        if (type == "s") {
            const auto index = static_cast<std::size_t>(parseInteger(value).value_or(-1));
            return Cell::parse(index < shared.size() ? std::string_view(shared[index]) : "#REF!");
        }
        if (type == "inlineStr")
            return Cell::parse(m_texts.emplace_back(richText(child(node, "is"))));
        if (value.empty() && type == "n" && child(node, "f")) // a formula that was never worked out
            return Cell::parse(m_texts.emplace_back(concat("=", child(node, "f").text().get())));
        Cell cell = Cell::parse(value);
        if (type == "n")
            cell.withComma = cell.withPoint;
        return cell;
    }

    std::vector<SparseRow> m_rows;
    std::deque<std::string> m_texts;
};

} // namespace

TableFile readWorkbook(std::string_view bytes, const std::string& source, const ReadOptions& options,
                       const std::stop_token& stop)
{
    const Package package(bytes, {source}, options.memoryBytes);
    const pugi::xml_document workbook = package.xml("xl/workbook.xml");
    if (!workbook.document_element())
        throw InputError({source},
                         "this is a zip archive, but no Excel workbook. Save the table as .xlsx, CSV or .npy.");
    std::map<std::string, std::string> parts;
    const pugi::xml_document links = package.xml("xl/_rels/workbook.xml.rels");
    for (const pugi::xml_node link : links.document_element()) {
        const std::string target = link.attribute("Target").value();
        parts[link.attribute("Id").value()] = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    }
    std::vector<std::string> shared;
    const pugi::xml_document strings = package.xml("xl/sharedStrings.xml");
    for (const pugi::xml_node item : strings.document_element())
        shared.push_back(richText(item));

    const std::set<int> times = timeStyles(package.xml("xl/styles.xml").document_element());
    TableFile file{.format = "Excel workbook", .options = {.decimal = options.decimal, .skipRows = options.skipRows}};
    readWithBestDecimal(file, source, '.', [&](char decimal) {
        FoundTables all;
        Reading reading{source, decimal, options.memoryBytes, stop, options.keyColumn};
        for (const pugi::xml_node sheet : child(workbook.document_element(), "sheets")) {
            const std::string name = sheet.attribute("name").value();
            const auto id = sheet.find_attribute([](pugi::xml_attribute one) { return isNamed(one.name(), "id"); });
            const pugi::xml_document part = package.xml(parts[id.value()]);
            if (!part.document_element())
                throw InputError({source}, concat("the sheet ", inQuotes(name), " is missing. The file is damaged."));
            reading.source = concat(source, " [", name, "]");
            const SheetRows rows(child(part.document_element(), "sheetData"), shared, options.skipRows.value_or(0),
                                 {reading.source});
            FoundTables findings = findTables(rows, reading);
            const auto isTime = [&](pugi::xml_node cell) {
                return isNamed(cell.name(), "c") && child(cell, "v") && times.contains(cell.attribute("s").as_int());
            };
            if (const pugi::xml_node time = times.empty() ? pugi::xml_node() : part.find_node(isTime))
                all.warnings.push_back(concat(reading.source, ": times such as that in ", time.attribute("r").value(),
                                              " are read in days, as Excel holds them."));
            for (FoundTable& found : findings.tables) {
                if (findings.layout.empty())
                    found.table.name = findings.tables.size() > 1 && !found.table.name.empty()
                                           ? concat(name, " / ", found.table.name)
                                           : name;
                all.tables.push_back(std::move(found));
            }
            std::ranges::move(findings.warnings, std::back_inserter(all.warnings));
            all.layout = std::max(all.layout, findings.layout);
        }
        return all;
    });
    return file;
}

} // namespace warpfit::tables
