#include "core/analyses/xpcs/output/result_builder.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace warpfit::xpcs {
namespace {

/// The first summary, with its counts replaced by the totals and, if there are several, all of them under `key`.
Json totalOf(const std::vector<Json>& summaries, const char* key)
{
    Json whole = summaries.front();
    for (const Json& other : std::span(summaries).subspan(1)) {
        for (const char* count : {"maps", "points", "passes", "divergences"}) {
            if (other.contains(count))
                whole[count] = whole.value<std::int64_t>(count, 0) + other[count].get<std::int64_t>();
        }
        if (other.contains("converged"))
            whole["converged"] = whole.value("converged", true) && other["converged"].get<bool>();
        if (other.contains("suggested_model"))
            whole["suggested_model"] = other["suggested_model"];
    }
    if (summaries.size() > 1)
        whole[key] = summaries;
    return whole;
}

} // namespace

std::string arrayPrefix(const char* kind, std::size_t index, std::size_t count)
{
    return count > 1 ? concat(kind, "/", index + 1, "/") : "";
}

void ResultBuilder::addRow(RowTable& table, Findings::Row cells) const
{
    if (m_namesSources)
        cells.push_back({"source", m_files.back().source});
    table.add(cells);
}

void ResultBuilder::addFile(const std::string& source, std::vector<Findings> parts, bool namesRings)
{
    const std::string prefix = arrayPrefix("files", m_files.size(), m_fileCount);
    m_files.push_back({source, parts.front().summary.at("dt")});
    std::vector<Json> summaries;
    for (Findings& part : parts) {
        const double q = namesRings ? part.summary.at("q").get<double>() : notANumber;
        for (Estimate& estimate : part.estimates) {
            estimate.bin.q = std::isnan(estimate.bin.q) ? q : estimate.bin.q;
            addRow(m_rows, estimate.cells());
        }
        for (const auto& [rows, table] : {std::pair(&part.rates, &m_rates), {&part.optima, &m_optima}}) {
            for (Findings::Row& row : *rows) {
                if (namesRings)
                    row.push_back({"q", q, "1/Å"});
                addRow(*table, std::move(row));
            }
        }
        for (auto& [name, array] : part.arrays)
            m_result.arrays[concat(prefix, arrayPrefix("rings", summaries.size(), parts.size()), name)] =
                std::move(array);
        addCurves(std::move(part.curves));
        part.summary["source"] = source;
        summaries.push_back(std::move(part.summary));
    }
    m_summaries.push_back(totalOf(summaries, "rings"));
}

void ResultBuilder::addCurves(std::vector<G2Curve> curves)
{
    std::ranges::move(curves, std::back_inserter(m_files.back().curves));
}

void ResultBuilder::addG2()
{
    std::array<Numbers, 6> columns;
    auto& [qs, phis, lags, values, errors, fitted] = columns;
    Labels sources;
    for (auto& [source, dt, curves] : m_files) {
        std::ranges::stable_sort(curves, {},
                                 [](const G2Curve& curve) { return std::pair(curve.bin.q, curve.bin.phi); });
        for (const G2Curve& curve : curves) {
            qs.insert(qs.end(), curve.lags.size(), curve.bin.q);
            phis.insert(phis.end(), curve.lags.size(), curve.bin.phi);
            for (const double lag : curve.lags)
                lags.push_back(lag * dt);
            values.insert(values.end(), curve.values.begin(), curve.values.end());
            errors.insert(errors.end(), curve.errors.begin(), curve.errors.end());
            fitted.insert(fitted.end(), curve.fitted.begin(), curve.fitted.end());
        }
        sources.codes.resize(lags.size(), static_cast<std::uint32_t>(sources.texts.size()));
        sources.texts.push_back(source);
    }
    m_result.arrays["g2_fit"] = {{lags.size()}, std::move(fitted)};
    Table& table = m_result.tables["g2"];
    table.columns.push_back({"q", "1/Å", std::move(qs)});
    table.columns.push_back({"phi", "°", std::move(phis)});
    table.columns.push_back({"lag", "s", std::move(lags)});
    table.columns.push_back({"g2", "", std::move(values)});
    table.columns.push_back({"g2_se", "", std::move(errors)});
    if (m_namesSources)
        table.columns.push_back({"source", "", std::move(sources)});
    m_result.addCsvOf("g2");
}

Result ResultBuilder::result() &&
{
    addG2();
    m_result.table = std::move(m_rows).table();
    if (m_result.table.columns.empty())
        m_result.table = m_result.tables["g2"];
    if (Table rates = std::move(m_rates).table(); rates.rowCount() > 0) {
        m_result.tables["rates"] = std::move(rates);
        m_result.tables["optima"] = std::move(m_optima).table();
    }
    m_result.summary = totalOf(m_summaries, "files");
    return std::move(m_result);
}

} // namespace warpfit::xpcs
