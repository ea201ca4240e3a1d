#include "core/tables/formats/exact_integers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::tables {
namespace {

class ExactIntegerRows final : public Rows {
public:
    ExactIntegerRows(DataTable table, std::map<std::size_t, ExactIntegers> integers)
        : m_table(std::move(table)), m_integers(std::move(integers))
    {
    }

    [[nodiscard]] std::size_t size() const override { return m_table.rowCount(); }
    [[nodiscard]] char separator() const override { return 0; }

    /// A number's cell has only its value. Its digits come from `text`.
    void read(std::size_t index, Row& row) const override
    {
        row = {.line = m_table.lines[index]};
        for (const DataColumn& column : m_table.columns) {
            const DataColumn::TextCell* cell = column.textAt(index);
            row.cells.push_back(cell ? Cell{.kind = Cell::Kind::Text, .raw = cell->text}
                                     : Cell::stored(column.values[index], {}));
        }
    }

    [[nodiscard]] std::string text(std::size_t index, std::size_t column) const override
    {
        const auto exact = m_integers.find(column);
        if (exact == m_integers.end())
            return m_table.written(index, m_table.columns[column]);
        const std::uint64_t bits = exact->second.bits[index];
        return exact->second.isSigned ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
    }

private:
    DataTable m_table;
    std::map<std::size_t, ExactIntegers> m_integers;
};

} // namespace

void keepExactIntegers(DataTable& table, std::map<std::size_t, ExactIntegers> byColumn,
                       const std::function<void()>& beforeCopying)
{
    std::erase_if(byColumn, [&table](const auto& entry) {
        return std::ranges::all_of(table.columns[entry.first].values,
                                   [](double value) { return std::abs(value) < 0x1p53; });
    });
    if (byColumn.empty())
        return;
    beforeCopying();
    table.origin = std::make_shared<ExactIntegerRows>(table, std::move(byColumn));
    table.originRows.resize(table.rowCount());
    std::iota(table.originRows.begin(), table.originRows.end(), 0U);
}

} // namespace warpfit::tables
