#include "core/tables/formats/xls.h"

#include "core/base/second_process.h"
#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/files/text_encoding.h"
#include "core/tables/formats/sheet_rows.h"

#include <freexl.h>
#include <utility>

namespace warpfit::tables {
namespace {

constexpr const char* xlsTrialArgument = "--try-xls-files";

/// FreeXL reads the whole workbook as it opens it, and trusts the lengths that it finds there.
std::string tryToOpen(const std::string& path)
{
    SecondProcess::allow(30, 300);
    const void* handle = nullptr;
    const int status = freexl_open(path.c_str(), &handle);
    freexl_close(handle);
    return concat(status);
}

class XlsBook {
public:
    explicit XlsBook(const std::filesystem::path& path) : m_file{path.string()}
    {
        if (SecondProcess(xlsTrialArgument).ask(path) != concat(FREEXL_OK))
            refuse();
        const void* handle = nullptr;
        const int status = freexl_open(path.c_str(), &handle);
        m_handle.reset(handle);
        check(status);
        if (info(FREEXL_BIFF_PASSWORD) != FREEXL_BIFF_PLAIN || info(FREEXL_BIFF_VERSION) != FREEXL_BIFF_VER_8)
            refuse();
    }

    [[nodiscard]] unsigned sheetCount() const { return info(FREEXL_BIFF_SHEET_COUNT); }

    [[nodiscard]] std::string sheetName(unsigned short sheet) const
    {
        const char* name = nullptr;
        check(freexl_get_worksheet_name(m_handle.get(), sheet, &name));
        return validUtf8(name ? name : "");
    }

    [[nodiscard]] std::shared_ptr<SheetRows> rowsOf(unsigned short sheet, const Reading& reading) const
    {
        unsigned lines = 0;
        unsigned short columns = 0;
        check(freexl_select_active_worksheet(m_handle.get(), sheet));
        check(freexl_worksheet_dimensions(m_handle.get(), &lines, &columns));
        auto rows = std::make_shared<SheetRows>(m_texts);
        std::vector<std::string> timesAbove(columns);
        for (unsigned line = 0; line < lines; ++line) {
            throwIfStopped(reading.stop);
            for (unsigned short column = 0; column < columns; ++column)
                rows->add(static_cast<int>(line) + 1, column, cellAt(line, column, timesAbove[column]), reading);
        }
        return rows;
    }

private:
    [[noreturn]] void refuse() const
    {
        throw InputError(m_file, "this workbook cannot be read. It may be from Excel 95 or before, have a password, "
                                 "or be damaged.");
    }

    void check(int status) const
    {
        if (status != FREEXL_OK)
            refuse();
    }

    [[nodiscard]] unsigned info(unsigned short what) const
    {
        unsigned value = 0;
        check(freexl_get_info(m_handle.get(), what, &value));
        return value;
    }

    /// FreeXL drops a duration's whole days. A time before `timeAbove` may have had some, so it becomes text, which is
    /// an error where it is used as a number. `timeAbove` then takes this cell's time, or is emptied.
    [[nodiscard]] Cell cellAt(unsigned line, unsigned short column, std::string& timeAbove) const
    {
        FreeXL_CellValue cell{};
        check(freexl_get_cell_value(m_handle.get(), line, column, &cell));
        const bool isTime = cell.type == FREEXL_CELL_TIME && cell.value.text_value;
        const std::string time = isTime ? cell.value.text_value : "";
        if (time < std::exchange(timeAbove, time) && isTime)
            return m_texts->textCell(time + " or whole days more");
        if (cell.type == FREEXL_CELL_INT || cell.type == FREEXL_CELL_DOUBLE)
            return m_texts->numberCell(cell.type == FREEXL_CELL_INT ? cell.value.int_value : cell.value.double_value);
        // FreeXL gives dates and times as text, in ISO's form.
        const bool isText = cell.type >= FREEXL_CELL_TEXT && cell.type <= FREEXL_CELL_TIME && cell.value.text_value;
        return isText ? m_texts->textCell(validUtf8(cell.value.text_value)) : Cell();
    }

    Place m_file;
    std::unique_ptr<const void, int (*)(const void*)> m_handle{nullptr, freexl_close};
    std::shared_ptr<CellTexts> m_texts = std::make_shared<CellTexts>();
};

} // namespace

TableFile readXls(const std::filesystem::path& path, Reading reading)
{
    TableFile file = sheetFile("Excel 97-2003 workbook", reading.options);
    file.advice = "Save it as .xlsx, which Warpfit reads in full.";
    withAdvice(file.advice, [&] {
        const XlsBook book(path);
        FoundTables found;
        for (unsigned sheet = 0; sheet < std::min(book.sheetCount(), 0xFFFFU); ++sheet) {
            const std::string name = book.sheetName(static_cast<unsigned short>(sheet));
            reading.source = concat(path.string(), " [", name, "]");
            addTablesOfSheet(name, book.rowsOf(static_cast<unsigned short>(sheet), reading), reading, found);
        }
        settleTables(std::move(found), file);
    });
    file.warnings.push_back(concat(path.string(), ": in an .xls file, formulas read as empty cells, percentages as "
                                                  "fractions, and times as whole seconds of one day. Hidden rows and "
                                                  "sheets read as any others."));
    for (std::string& warning : file.warnings)
        warning += " " + file.advice;
    return file;
}

void serveXlsTrialsIfAsked(int argc, char** argv)
{
    if (argc == 2 && std::string_view(argv[1]) == xlsTrialArgument)
        SecondProcess::serve(tryToOpen);
}

} // namespace warpfit::tables
