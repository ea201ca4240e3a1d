#include "core/tables/formats/statistics_file.h"

#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/files/text_encoding.h"
#include "core/tables/columns/table_builder.h"
#include "core/tables/formats/sheet_rows.h"

#include <readstat.h>

#include <charconv>

namespace warpfit::tables {
namespace {

struct StatisticsFormat {
    const char* name;
    readstat_error_t (*parse)(readstat_parser_t*, const char*, void*);
};

std::optional<StatisticsFormat> statisticsFormatOf(std::string_view head)
{
    using namespace std::string_view_literals;
    if (head.starts_with("\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"sv))
        return {{"SAS data set", readstat_parse_sas7bdat}};
    if (head.starts_with("HEADER RECORD*******LIB"))
        return {{"SAS transport file", readstat_parse_xport}};
    if (head.starts_with("$FL2") || head.starts_with("$FL3"))
        return {{"SPSS data file", readstat_parse_sav}};
    // Before Stata 13, a file starts with its format's number, its byte order and a 1.
    const bool isOldStata =
        head.size() > 2 && head[0] >= 104 && head[0] <= 115 && (head[1] == 1 || head[1] == 2) && head[2] == 1;
    if (isOldStata || head.starts_with("<stata_dta>"))
        return {{"Stata data file", readstat_parse_dta}};
    return std::nullopt;
}

/// A float counts as the decimal that it shows as: 5.1, and not 5.0999999.
double numberIn(readstat_value_t value)
{
    if (readstat_value_type(value) != READSTAT_TYPE_FLOAT)
        return readstat_double_value(value);
    std::array<char, 32> text{};
    const char* const end = std::to_chars(text.begin(), text.end(), readstat_float_value(value)).ptr;
    return parseNumber({text.cbegin(), end}).value_or(notANumber);
}

std::string textOf(const char* text)
{
    return validUtf8(text ? text : "");
}

/// Collects what ReadStat calls back with.
class Variables {
public:
    explicit Variables(const Reading& reading) : m_reading(reading) {}

    void read(const std::filesystem::path& path, const StatisticsFormat& format)
    {
        const std::unique_ptr<readstat_parser_t, void (*)(readstat_parser_t*)> parser(readstat_parser_init(),
                                                                                      readstat_parser_free);
        readstat_set_variable_handler(parser.get(),
                                      [](int, readstat_variable_t* variable, const char* labels, void* self) {
                                          return guarded(self, &Variables::addVariable, variable, labels);
                                      });
        readstat_set_value_handler(parser.get(),
                                   [](int row, readstat_variable_t* variable, readstat_value_t value, void* self) {
                                       return guarded(self, &Variables::addValue, row, variable, value);
                                   });
        readstat_set_value_label_handler(parser.get(),
                                         [](const char* set, readstat_value_t value, const char* label, void* self) {
                                             return guarded(self, &Variables::addValueLabel, set, value, label);
                                         });
        if (!m_reading.options.encoding.empty())
            readstat_set_file_character_encoding(parser.get(), m_reading.options.encoding.c_str());
        const readstat_error_t status = format.parse(parser.get(), path.c_str(), this);
        if (m_error)
            std::rethrow_exception(m_error);
        if (status != READSTAT_OK) {
            const bool isEncoding =
                status == READSTAT_ERROR_CONVERT_BAD_STRING || status == READSTAT_ERROR_UNSUPPORTED_CHARSET;
            throw InputError({m_reading.source},
                             concat("this ", format.name, " cannot be read: ", readstat_error_message(status),
                                    isEncoding ? ". Set read.encoding." : ". It may be damaged or cut short."));
        }
    }

    [[nodiscard]] FoundTable table() &&
    {
        TableBuilder builder(m_reading, m_rows, m_headings);
        Row row;
        for (std::size_t index = 0; index < m_rows->size(); ++index) {
            m_rows->read(index, row);
            builder.add(index, row);
        }
        FoundTable found = std::move(builder).finish({}, {});
        const std::size_t margin = m_headings.size() - found.table.columns.size();
        for (std::size_t i = 0; i < found.table.columns.size(); ++i) {
            const auto& labels = m_labelSets[m_labelSetNames[margin + i]];
            m_reading.reserve(labels.size() * 128, 0);
            found.table.columns[i].valueLabels = labels;
        }
        return found;
    }

private:
    /// No exception may pass through ReadStat, which is C.
    template <class... Arguments>
    static int guarded(void* self, void (Variables::*handler)(Arguments...), Arguments... arguments)
    {
        auto& variables = *static_cast<Variables*>(self);
        try {
            (variables.*handler)(arguments...);
            return READSTAT_HANDLER_OK;
        } catch (...) {
            variables.m_error = std::current_exception();
            return READSTAT_HANDLER_ABORT;
        }
    }

    void addVariable(readstat_variable_t* variable, const char* labelSet)
    {
        const std::string name = textOf(readstat_variable_get_name(variable));
        m_headings.push_back({name, "", name});
        m_labelSetNames.push_back(textOf(labelSet));
    }

    [[nodiscard]] Cell cellOf(readstat_value_t value) const
    {
        return readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING
                   ? m_texts->textCell(textOf(readstat_string_value(value)))
                   : m_texts->numberCell(numberIn(value));
    }

    void addValue(int row, readstat_variable_t* variable, readstat_value_t value)
    {
        throwIfStopped(m_reading.stop);
        const auto column = static_cast<std::size_t>(readstat_variable_get_index(variable));
        const Cell cell = readstat_value_is_missing(value, variable) != 0 ? Cell() : cellOf(value);
        // A row with no value at all still counts.
        if (column < m_headings.size())
            m_rows->add(row + 1, column, cell.isEmpty() ? Cell{.kind = Cell::Kind::Missing} : cell, m_reading);
    }

    void addValueLabel(const char* set, readstat_value_t value, const char* label)
    {
        m_reading.reserve(128, 0);
        if (const Cell code = cellOf(value); !code.raw.empty() && set && *set != 0)
            m_labelSets[textOf(set)][code.text()] = textOf(label);
    }

    const Reading& m_reading;
    std::shared_ptr<CellTexts> m_texts = std::make_shared<CellTexts>();
    std::shared_ptr<SheetRows> m_rows = std::make_shared<SheetRows>(m_texts);
    std::vector<Heading> m_headings;
    std::vector<std::string> m_labelSetNames; ///< of each variable
    std::map<std::string, std::map<std::string, std::string>> m_labelSets;
    std::exception_ptr m_error;
};

} // namespace

bool isStatisticsFile(std::string_view head)
{
    return statisticsFormatOf(head).has_value();
}

TableFile readStatisticsFile(const std::filesystem::path& path, std::string_view bytes, const Reading& reading)
{
    const StatisticsFormat format = statisticsFormatOf(bytes).value();
    // A transport file does not say how many rows it has, but is made of whole records.
    constexpr std::size_t recordBytes = 80;
    if (format.parse == readstat_parse_xport && bytes.size() % recordBytes != 0)
        throw InputError({reading.source}, "this SAS transport file is cut short. Copy it again.");
    Variables variables(reading);
    variables.read(path, format);
    FoundTables found;
    found.tables.push_back(std::move(variables).table());
    TableFile file = sheetFile(format.name, reading.options);
    settleTables(std::move(found), file);
    return file;
}

} // namespace warpfit::tables
