// Tables are drawn at random, saved in the ways that people and programs save them, and read back. Every number and
// label must come back in its row, or the file must be refused for a doubt that it really holds.

#include "core/base/text.h"
#include "core/tables/labels.h"
#include "core/tables/table_file.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"
#include "tests/support/zip_bytes.h"

#include <QLocale>
#include <QRegularExpression>
#include <QStringEncoder>

#include <zlib.h>

#include <random>

namespace warpfit::test {
namespace {

using Cells = std::vector<std::string>;

class Dice {
public:
    explicit Dice(unsigned seed) : m_engine(seed) {}

    int below(std::size_t count) { return static_cast<int>(m_engine() % count); }
    bool oneIn(int count) { return below(count) == 0; }
    std::string oneOf(const Cells& choices) { return choices[below(choices.size())]; }

private:
    std::mt19937 m_engine;
};

struct DrawnTable {
    Cells labels;                 ///< of each row; none if it has no such column
    std::vector<Numbers> columns; ///< x and then each y, with NaN for a missing value
    std::vector<int> decimals;    ///< of each column
    Cells notes;                  ///< of each row; none if it has no such column
};

DrawnTable drawTable(Dice& dice)
{
    const Cells labels{"1.1",   "1.10", "1D1", "1E1", "007",  "7",     "Na",  "-",  "# 2",
                       "pH: 5", "a, b", "µ;x", "5\"", "OVER", "12:30", "Inf", "#3", "SD"};
    const Cells notes{"\"", "\"", "\"", "", "ok", "a \"b\" c", "2\" pipe", "see: above", "first,second"};
    const int rows = 3 + dice.below(30);
    DrawnTable table{.columns = std::vector<Numbers>(2 + dice.below(3))};
    const bool hasLabels = dice.oneIn(2);
    const bool hasNotes = dice.oneIn(3);
    for (int row = 0; row < rows; ++row) {
        if (hasLabels)
            table.labels.push_back(row > 0 && !dice.oneIn(4) ? table.labels.back() : dice.oneOf(labels));
        if (hasNotes)
            table.notes.push_back(dice.oneOf(notes));
    }
    // A last row called SD closes the table, unless that is a label elsewhere.
    if (hasLabels && table.labels.back() == "SD")
        table.labels.front() = "SD";
    for (Numbers& column : table.columns) {
        const bool isX = &column == table.columns.data();
        const double scale = std::pow(10, table.decimals.emplace_back(dice.below(5)));
        const int largest = dice.oneIn(2) ? 900 : 5'000'000;
        for (int row = 0; row < rows; ++row) {
            const int digits = isX ? 25 * row + 5 : dice.below(largest) - largest / 5;
            column.push_back(!isX && row > 0 && dice.oneIn(8) ? notANumber : digits / scale);
        }
    }
    return table;
}

struct Dialect {
    char separator = ',';
    char decimal = '.';
    bool groupsThousands = false;
    bool quotesAll = false;
    bool leavesDittosBare = false;
    bool dropsEmptyEnds = false;
    std::string missing;
    std::string lineEnd;
    int unitStyle = 0;

    explicit Dialect(Dice& dice)
        : separator(dice.oneOf({",", ",", ";", "\t", "|"})[0]), decimal(dice.oneIn(3) ? ',' : '.'),
          groupsThousands(dice.oneIn(4)), quotesAll(dice.oneIn(6)), leavesDittosBare(dice.oneIn(2)),
          dropsEmptyEnds(dice.oneIn(3)),
          missing(
              dice.oneOf({"", "", " ", "NaN", "NA", "#N/A", "#DIV/0!", "OVRFLW", "<LOQ", "<0.05", "?????", "#SAT"})),
          lineEnd(dice.oneOf({"\n", "\r\n", "\r", "\r\r\n"})), unitStyle(dice.below(4))
    {
    }

    [[nodiscard]] std::string number(double value, int decimals) const
    {
        if (std::isnan(value))
            return missing;
        QLocale locale(decimal == '.' ? QLocale::English : QLocale::German);
        locale.setNumberOptions(groupsThousands ? QLocale::DefaultNumberOptions : QLocale::OmitGroupSeparator);
        return locale.toString(value, 'f', decimals).toStdString();
    }

    [[nodiscard]] std::string line(Cells cells) const
    {
        while (dropsEmptyEnds && !cells.empty() && cells.back().empty())
            cells.pop_back();
        for (std::string& cell : cells) {
            const bool needsQuotes =
                cell.find(separator) != std::string::npos || (cell.find('"') != std::string::npos && !leavesDittosBare);
            if (quotesAll || needsQuotes)
                cell = concat("\"", QString::fromStdString(cell).replace("\"", "\"\"").toStdString(), "\"");
        }
        return join(cells, std::string(1, separator)) + lineEnd;
    }
};

/// The names, perhaps a row of units, and the data.
std::vector<Cells> gridOf(const DrawnTable& table, const Dialect& dialect)
{
    std::vector<Cells> grid(table.columns.front().size() + 2);
    const auto addText = [&grid](const char* name, const Cells& cells) {
        for (std::size_t row = 0; row < grid.size() && !cells.empty(); ++row)
            grid[row].push_back(row < 2 ? (row == 0 ? name : "") : cells[row - 2]);
    };
    addText("sample", table.labels);
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const std::string name = i == 0 ? "time" : concat("load ", i);
        const Cells headers{name + " (µm)", name + " [µm]", name + " / µm", name};
        grid[0].push_back(headers[dialect.unitStyle]);
        grid[1].emplace_back("µm");
        for (std::size_t row = 2; row < grid.size(); ++row)
            grid[row].push_back(dialect.number(table.columns[i][row - 2], table.decimals[i]));
    }
    addText("note", table.notes);
    if (dialect.unitStyle < 3)
        grid.erase(grid.begin() + 1);
    return grid;
}

std::string savedAsText(const std::vector<Cells>& grid, const Dialect& dialect, Dice& dice)
{
    std::string text =
        dice.oneOf({"", "", "Run 7" + dialect.lineEnd, concat("# by: A", dialect.lineEnd, dialect.lineEnd)});
    for (const Cells& row : grid)
        text += dialect.line(row);
    text.resize(text.size() - (dice.oneIn(4) ? dialect.lineEnd.size() : 0));
    const QString wide = QString::fromStdString(text);
    const auto marked = [&wide](QStringEncoder::Encoding encoding) {
        return QByteArray(QStringEncoder(encoding, QStringEncoder::Flag::WriteBom)(wide)).toStdString();
    };
    return dice.oneOf({text, text, marked(QStringEncoder::Utf8), marked(QStringEncoder::Utf16LE),
                       marked(QStringEncoder::Utf16BE), wide.toLatin1().toStdString()});
}

/// With labels as text, and numbers as numbers, from cell B2 on.
std::string savedAsWorkbook(const DrawnTable& table, Dialect dialect)
{
    dialect.decimal = '.';
    dialect.groupsThousands = false;
    std::string rows;
    for (int line = 2; const Cells& row : gridOf(table, dialect)) {
        rows += concat("<row r='", line++, "'><c/>");
        for (const std::string& cell : row) {
            const bool isNumber = parseNumber(cell) && (table.labels.empty() || &cell != row.data());
            rows += isNumber ? concat("<c><v>", cell, "</v></c>")
                             : concat("<c t='inlineStr'><is><t>", escapedHtml(cell), "</t></is></c>");
        }
        rows += "</row>";
    }
    return zipFile({{"xl/workbook.xml", "<workbook><sheets><sheet name='A' r:id='a'/></sheets></workbook>"},
                    {"xl/_rels/workbook.xml.rels", "<r><l Id='a' Target='a.xml'/></r>"},
                    {"xl/a.xml", concat("<worksheet><sheetData>", rows, "</sheetData></worksheet>")}});
}

void compress(const std::filesystem::path& path, const std::string& bytes)
{
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "wb"), gzclose);
    gzwrite(file.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
}

/// Whether every mark in the numbers could be decimal and could group thousands, so that no reader could tell.
bool hasOnlyDoubtfulMarks(const DrawnTable& table, const Dialect& dialect)
{
    static const QRegularExpression doubtful(R"(^(-?\d+|-?[1-9]\d{0,2}[.,]\d{3})$)");
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        for (const double value : table.columns[i]) {
            if (!std::isnan(value) && !doubtful.match(dialect.number(value, table.decimals[i]).c_str()).hasMatch())
                return false;
        }
    }
    return true;
}

/// Empty if the file holds just what was drawn.
std::string differenceOf(const tables::TableFile& file, const DrawnTable& drawn)
{
    const tables::DataTable& table = file.tables.front();
    if (file.tables.size() != 1 || table.rowCount() != drawn.columns.front().size() || !file.warnings.empty())
        return concat(file.tables.size(), " tables, ", table.rowCount(), " rows of ", drawn.columns.front().size(),
                      ". ", join(file.warnings, " "));
    for (std::size_t i = 0; i < drawn.columns.size(); ++i) {
        const auto named = table.named(i == 0 ? "time" : concat("load ", i));
        const auto isSame = [](double read, double value) {
            return read == value || (std::isnan(read) && std::isnan(value));
        };
        if (named.size() != 1 || named[0]->unit != "µm" ||
            !std::ranges::equal(table.numbers(*named[0]), drawn.columns[i], isSame))
            return concat("column ", i, " differs");
    }
    const Labels labels = tables::labelsOf(table, table.columns.front(), tables::LabelCase::Exact);
    for (std::size_t row = 0; row < drawn.labels.size(); ++row) {
        if (labels.texts[labels.codes[row]] != drawn.labels[row])
            return concat("the label of row ", row, " differs");
    }
    return {};
}

class SavedTablesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyRowAndColumnComesBack()
    {
        const Workspace space;
        for (int seed = 0; seed < 3000 * repeats(); ++seed) {
            Dice dice(seed);
            const DrawnTable drawn = drawTable(dice);
            const Dialect dialect(dice);
            const bool isWorkbook = dice.oneIn(6);
            const std::string bytes =
                isWorkbook ? savedAsWorkbook(drawn, dialect) : savedAsText(gridOf(drawn, dialect), dialect, dice);
            space.write("table", bytes);
            if (!isWorkbook && dice.oneIn(8))
                compress(space.path("table"), bytes);
            tables::ReadOptions options;
            if (!drawn.labels.empty())
                options.labelColumns = {{"sample"}};
            const auto check = [&] {
                std::string difference;
                const std::string error = errorOf(
                    [&] { difference = differenceOf(tables::readTables(space.path("table"), options), drawn); });
                return difference + error;
            };
            std::string fault = check();
            // A doubt must be real, and the key must settle it. The manual says that 1.234 alone is a decimal.
            const bool isDoubt =
                fault.find("read.decimal") != std::string::npos || (dialect.decimal == ',' && dialect.groupsThousands);
            if (isDoubt && !isWorkbook && hasOnlyDoubtfulMarks(drawn, dialect)) {
                options.decimal = dialect.decimal;
                fault = check();
            }
            if (!fault.empty()) {
                std::string shown = isWorkbook ? "a workbook of\n" : "";
                for (const Cells& row : gridOf(drawn, dialect))
                    shown += concat(trimmed(dialect.line(row)), "\n");
                QFAIL(concat("seed ", seed, ": ", fault, "\n", shown).c_str());
            }
        }
    }
};

WARPFIT_TEST(SavedTablesTest);

} // namespace
} // namespace warpfit::test

#include "saved_tables_test.moc"
