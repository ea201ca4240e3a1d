#include "core/io/data/csv_writer.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/io/data/csv_number.h"

#include <charconv>
#include <cstring>

namespace warpfit {
namespace {

constexpr std::size_t rowsPerPiece = 4096;

/// Some rows as text.
class Piece {
public:
    void format(const TableRows& rows, std::size_t first)
    {
        const std::vector<Column>& columns = rows.table().columns;
        std::vector<Cell> last(columns.size());
        m_length = 0;
        for (std::size_t i = first; i < std::min(first + rowsPerPiece, rows.size()); ++i) {
            const std::size_t row = rows[i];
            for (std::size_t k = 0; k < columns.size(); ++k) {
                if (const auto* numbers = std::get_if<Numbers>(&columns[k].values)) {
                    const double value = (*numbers)[row];
                    last[k] = add(value, last[k > 0 && value == last[k - 1].value ? k - 1 : k]);
                } else if (const auto* integers = std::get_if<Integers>(&columns[k].values)) {
                    char* const at = room(csvNumberRoom);
                    m_length += std::to_chars(at, at + csvNumberRoom, (*integers)[row]).ptr - at;
                } else {
                    last[k] = add(std::get<Labels>(columns[k].values), row, last[k]);
                }
                m_text[m_length++] = k + 1 < columns.size() ? ',' : '\n';
            }
        }
    }

    [[nodiscard]] std::string_view text() const { return {m_text.data(), m_length}; }

private:
    /// Making a cell's text is most of the work, and many cells repeat the one above or to the left.
    struct Cell {
        double value = notANumber;
        std::size_t start = 0;
        std::size_t length = 0;
        std::int64_t label = -1;
    };

    Cell add(double value, const Cell& earlier)
    {
        if (value == earlier.value)
            return repeat(earlier);
        char* const at = room(csvNumberRoom);
        const Cell cell{value, m_length, static_cast<std::size_t>(writeCsvNumber(at, value) - at)};
        m_length += cell.length;
        return cell;
    }

    Cell add(const Labels& labels, std::size_t row, const Cell& earlier)
    {
        if (labels.codes[row] == earlier.label)
            return repeat(earlier);
        const std::string text = csvCell(labels.texts[labels.codes[row]]);
        const Cell cell{notANumber, m_length, text.copy(room(text.size()), text.size()), labels.codes[row]};
        m_length += cell.length;
        return cell;
    }

    Cell repeat(const Cell& cell)
    {
        char* const at = room(cell.length);
        std::memcpy(at, &m_text[cell.start], cell.length);
        m_length += cell.length;
        return cell;
    }

    /// For a cell and what follows it.
    char* room(std::size_t length)
    {
        if (m_text.size() <= m_length + length)
            m_text.resize(2 * (m_length + length + 1));
        return &m_text[m_length];
    }

    std::vector<char> m_text;
    std::size_t m_length = 0;
};

} // namespace

std::string csvCell(std::string_view text)
{
    const bool formula = text.find_first_of("=+-@") == 0 && !parseNumber(text);
    std::string cell = formula ? concat("'", text) : std::string(text);
    if (cell.find_first_of(",\"\r\n") == std::string::npos)
        return cell;
    return concat('"', join(split(cell, '"'), "\"\""), '"');
}

void writeCsv(PendingFile& file, const TableRows& rows, int threads, const std::stop_token& stop)
{
    std::vector<std::string> header;
    header.reserve(rows.table().columns.size());
    for (const Column& column : rows.table().columns)
        header.push_back(csvCell(column.name));
    file.append(join(header, ",") + '\n');
    writeCsvRows(file, rows, threads, stop);
}

void writeCsvRows(PendingFile& file, const TableRows& rows, int threads, const std::stop_token& stop)
{
    // One set of pieces is written while the next is made.
    const std::size_t count = std::size_t{4} * threads;
    std::vector<Piece> making(count);
    std::vector<Piece> made(count);
    const auto write = [&] {
        for (const Piece& piece : made)
            file.append(piece.text());
    };
    for (std::size_t first = 0; first < rows.size(); first += count * rowsPerPiece) {
        throwIfStopped(stop);
        parallelFor(std::ssize(making) + 1, threads, [&](std::int64_t task) {
            if (task == 0)
                write();
            else
                making[task - 1].format(rows, first + (task - 1) * rowsPerPiece);
        });
        making.swap(made);
    }
    write();
}

void exportCsv(const std::filesystem::path& path, const TableRows& rows, const std::stop_token& stop)
{
    PendingFile file(path);
    writeCsv(file, rows, availableThreads(), stop);
    file.publish();
}

} // namespace warpfit
