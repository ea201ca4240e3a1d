#include "core/io/data/row_table.h"

namespace warpfit {

void RowTable::add(const std::vector<NamedCell>& row)
{
    m_codes.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
        const auto valuesAs = [&]<class Values>(Values empty) -> Values& {
            if (m_table.columns.size() == i)
                m_table.columns.push_back({row[i].name, row[i].unit, std::move(empty)});
            return std::get<Values>(m_table.columns[i].values);
        };
        if (const auto* number = std::get_if<double>(&row[i].value)) {
            valuesAs(Numbers()).push_back(*number);
        } else if (const auto* whole = std::get_if<std::int64_t>(&row[i].value)) {
            valuesAs(Integers()).push_back(*whole);
        } else {
            Labels& labels = valuesAs(Labels());
            const auto [code, isNew] = m_codes[i].try_emplace(std::get<std::string>(row[i].value), labels.texts.size());
            if (isNew)
                labels.texts.push_back(code->first);
            labels.codes.push_back(code->second);
        }
    }
}

} // namespace warpfit
