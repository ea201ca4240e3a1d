#include "core/analyses/xpcs/output/headline.h"

#include "core/analyses/xpcs/output/g2_views.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

class Headline {
public:
    explicit Headline(const Result& result) : m_own(result.summary.at("result")), m_table(result.table)
    {
        // The values are those of the first file.
        while (m_rows < m_table.rowCount() && sourceOfRow(m_table, m_rows) == sourceOfRow(m_table, 0))
            ++m_rows;
    }

    [[nodiscard]] Facts facts() &&
    {
        if (m_own.contains("files"))
            m_facts.push_back(
                {"Files", concat(m_own.at("files").size(), "; the table has all, and these values are of ",
                                 m_own.at("source").get<std::string>())});
        if (m_own.contains("pixels"))
            m_facts.push_back(
                {"Correlated", concat(counted(m_own.at("frames"), "frame"), " of ",
                                      counted(m_own.at("pixels"), "pixel"), ", into maps.h5 and g2.csv")});
        if (m_own.at("model").is_null())
            return std::move(m_facts);
        if (m_own.at("model") == "g2")
            addByBin({"q_exponent", "rate_at_q1"}, {"rate"});
        else if (m_own.contains("rings"))
            addByBin({}, {"D", "D_mean", "gamma_dot_mean"});
        else
            addParameters();
        addFit();
        return std::move(m_facts);
    }

private:
    [[nodiscard]] std::string nameOf(std::size_t row) const { return m_table.column("name").text(row); }
    [[nodiscard]] double numberOf(const char* column, std::size_t row) const
    {
        return m_table.column(column).number(row);
    }
    [[nodiscard]] bool isUnidentified(std::size_t row) const
    {
        return m_table.column("flags").text(row).find("unidentified") != std::string::npos;
    }

    [[nodiscard]] Fact factOf(std::size_t row) const
    {
        const double jackknife = numberOf("std_error_jackknife", row);
        const std::string flags = m_table.column("flags").text(row);
        return {nameOf(row), concat(trimmed(concat(withUncertainty(numberOf("value", row), numberOf("std_error", row)),
                                                   " ", m_table.column("unit").text(row))),
                                    std::isnan(jackknife) || isUnidentified(row)
                                        ? ""
                                        : concat("; jackknife ± ", roundedNumber(jackknife, 2)),
                                    flags.empty() ? "" : "; ", flags)};
    }

    /// The mean rates lead if any of their parts is unidentified.
    void addParameters()
    {
        const auto first = std::ssize(m_facts);
        bool meansLead = false;
        for (std::size_t row = 0; row < m_rows && std::isnan(numberOf("phi", row)); ++row) {
            m_facts.push_back(factOf(row));
            meansLead = meansLead || isUnidentified(row);
        }
        if (meansLead)
            std::stable_partition(m_facts.begin() + first, m_facts.end(),
                                  [](const Fact& fact) { return fact.label.ends_with("_mean"); });
    }

    void addByBin(const std::vector<std::string>& common, const std::vector<std::string>& own)
    {
        constexpr std::size_t maxShown = 12;
        Facts ofBins;
        for (std::size_t row = 0; row < m_rows; ++row) {
            if (std::ranges::count(common, nameOf(row)) > 0)
                m_facts.push_back(factOf(row));
            if (std::ranges::count(own, nameOf(row)) == 0)
                continue;
            const double phi = numberOf("phi", row);
            ofBins.push_back(factOf(row));
            ofBins.back().label += concat(" at q ", roundedNumber(numberOf("q", row)),
                                          std::abs(phi) > 0 ? concat(", phi ", roundedNumber(phi)) : "");
        }
        if (const std::size_t count = ofBins.size(); count > maxShown) {
            ofBins.resize(maxShown / 2);
            ofBins.push_back({"Other rates", concat(count - ofBins.size(), " more are in the table")});
        }
        m_facts.insert(m_facts.end(), ofBins.begin(), ofBins.end());
    }

    void addFit()
    {
        const bool isMultiTau = m_own.value("correlation", "") == "multi_tau";
        std::string text = concat(counted(m_own.at("points"), "point"), " of ",
                                  counted(m_own.at("maps"), isMultiTau ? "multi-tau curve" : "map"));
        if (m_own.contains("sigma"))
            text += concat(", sigma ", roundedNumber(numberOrNan(m_own.at("sigma")), 4));
        text += concat(", by ", m_own.at("method").get<std::string>());
        if (m_own.contains("passes"))
            text += concat("; full passes: ", groupedNumber(m_own.at("passes")));
        m_facts.push_back({"Fit", text + (m_own.value("strategy", "") == "streaming" ? ", streamed" : "")});
    }

    const Json& m_own;
    const Table& m_table;
    std::size_t m_rows = 0;
    Facts m_facts;
};

} // namespace

Facts xpcsHeadline(const Result& result)
{
    return Headline(result).facts();
}

} // namespace warpfit::xpcs
