#include "core/io/csv_writer.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"

#include <array>
#include <charconv>
#include <cmath>

namespace warpfit {
namespace {

constexpr std::size_t rowsPerPiece = 4096;

template <class T>
void appendNumber(std::string& text, T value)
{
    std::array<char, 32> digits; // NOLINT(*-member-init): written before it is read
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

void appendCell(std::string& text, const Column& column, std::size_t row)
{
    if (const auto* integers = std::get_if<Integers>(&column.values)) {
        appendNumber(text, (*integers)[row]);
    } else if (const auto* numbers = std::get_if<Numbers>(&column.values)) {
        const double value = (*numbers)[row];
        if (std::abs(value) < 1e15 && value == std::trunc(value))
            appendNumber(text, static_cast<std::int64_t>(value)); // 100000, not 1e+05
        else if (!std::isnan(value))
            appendNumber(text, value);
    } else {
        text += csvCell(column.text(row));
    }
}

void formatRows(std::string& text, const TableRows& rows, std::size_t first)
{
    text.clear();
    for (std::size_t i = first; i < std::min(first + rowsPerPiece, rows.size()); ++i) {
        for (const Column& column : rows.table().columns) {
            appendCell(text, column, rows[i]);
            text += ',';
        }
        text.back() = '\n';
    }
}

} // namespace

std::string csvCell(std::string_view text)
{
    const bool formula = text.find_first_of("=+-@") == 0 && !parseNumber(text);
    std::string cell = concat(formula ? "'" : "", text);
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

    std::vector<std::string> pieces(std::size_t{4} * threads);
    for (std::size_t first = 0; first < rows.size(); first += pieces.size() * rowsPerPiece) {
        throwIfStopped(stop);
        parallelFor(std::ssize(pieces), threads,
                    [&](std::int64_t piece) { formatRows(pieces[piece], rows, first + piece * rowsPerPiece); });
        for (const std::string& piece : pieces)
            file.append(piece);
    }
}

void exportCsv(const std::filesystem::path& path, const TableRows& rows, const std::stop_token& stop)
{
    PendingFile file(path);
    writeCsv(file, rows, availableThreads(), stop);
    file.publish();
}

} // namespace warpfit
