#pragma once

#include "core/base/not_a_number.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpfit {

using Numbers = std::vector<double>;
using Integers = std::vector<std::int64_t>;

/// Text cells as indices into their few distinct values.
struct Labels {
    std::vector<std::string> texts;
    std::vector<std::uint32_t> codes;

    [[nodiscard]] static Labels of(const std::vector<std::string_view>& cells);
};

struct Column {
    std::string name;
    std::string unit;
    std::variant<Numbers, Integers, Labels> values;

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] bool isText() const { return std::holds_alternative<Labels>(values); }
    /// NaN for text.
    [[nodiscard]] double number(std::size_t row) const;
    /// Numbers keep every digit.
    [[nodiscard]] std::string text(std::size_t row) const;
};

/// Columns of equal length.
struct Table {
    std::vector<Column> columns;

    [[nodiscard]] std::size_t rowCount() const { return columns.empty() ? 0 : columns.front().size(); }
    /// Throws std::out_of_range if there is no such column.
    [[nodiscard]] const Column& column(std::string_view name) const;
};

/// All the rows of a table, or those that are listed. It owns neither.
class TableRows {
public:
    explicit TableRows(const Table& table, const Integers* chosen = nullptr) : m_table(&table), m_chosen(chosen) {}

    [[nodiscard]] const Table& table() const { return *m_table; }
    [[nodiscard]] std::size_t size() const { return m_chosen ? m_chosen->size() : m_table->rowCount(); }
    [[nodiscard]] bool isWholeTable() const { return m_chosen == nullptr; }
    /// The table's number for row `i` of these.
    [[nodiscard]] std::size_t operator[](std::size_t i) const
    {
        return m_chosen ? static_cast<std::size_t>((*m_chosen)[i]) : i;
    }
    [[nodiscard]] Numbers numbers(std::string_view column) const;

private:
    const Table* m_table;
    const Integers* m_chosen;
};

/// The rows in the order of a column. Empty cells come last either way, and equal ones keep their order.
[[nodiscard]] Integers sortedRows(const TableRows& rows, std::size_t column, bool descending);

} // namespace warpfit
