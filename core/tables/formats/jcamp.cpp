#include "core/tables/formats/jcamp.h"

#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/tables/formats/jcamp_numbers.h"
#include "core/tables/layout/header.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace warpfit::tables {
namespace {

constexpr std::int64_t maxJcampPoints = 1 << 26;

/// Labels are the same whatever their case, spaces, dashes, slashes and underscores.
std::string canonicalLabel(std::string_view label)
{
    std::string plain;
    for (const char letter : label) {
        if (std::string_view(" \t-/_").find(letter) == std::string_view::npos)
            plain += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    return plain;
}

class JcampReader {
public:
    JcampReader(std::string_view text, bool isWhole, const Reading& reading)
        : m_rest(text), m_isWhole(isWhole), m_reading(reading)
    {
    }

    std::vector<DataTable> read() &&
    {
        while (!m_rest.empty()) {
            const std::string_view line = takeLine();
            if (const std::size_t equals = line.find('='); line.starts_with("##") && equals != std::string_view::npos)
                readRecord(trimmed(line.substr(2, equals - 2)), trimmed(line.substr(equals + 1)));
        }
        if (m_tables.empty())
            throw InputError({m_reading.source}, "this JCAMP-DX file has no XYDATA or XYPOINTS block.");
        return std::move(m_tables);
    }

private:
    [[nodiscard]] Place here() const { return {m_reading.source, m_line, 1}; }

    /// Without its comment.
    std::string_view takeLine()
    {
        throwIfStopped(m_reading.stop);
        const std::string_view line = m_rest.substr(0, m_rest.find('\n'));
        m_rest.remove_prefix(std::min(line.size() + 1, m_rest.size()));
        ++m_line;
        return trimmed(line.substr(0, line.find("$$")));
    }

    void readRecord(std::string_view written, std::string_view value)
    {
        const std::string label = canonicalLabel(written);
        if (label == "TITLE") {
            m_values.clear();
            m_metadata.clear();
        }
        const std::string form = canonicalLabel(value);
        const bool isEvenlySpaced = form == "(X++(Y..Y))";
        if ((label == "XYDATA" || label == "XYPOINTS") && (isEvenlySpaced || form == "(XY..XY)" || form == "(XY)")) {
            readPoints(isEvenlySpaced);
        } else if (label == "XYDATA" || label == "XYPOINTS" || label == "PEAKTABLE" || label == "PEAKASSIGNMENTS" ||
                   label == "NTUPLES" || label == "RADATA") {
            addTable().problem.emplace(here(),
                                       concat("this JCAMP-DX block holds ", written, " ", inQuotes(value),
                                              ", but Warpfit reads only XYDATA as (X++(Y..Y)) and XYPOINTS as "
                                              "(XY..XY). Export it as a table, or choose other blocks with tables."));
        } else if (!label.empty() && label != "END") {
            m_values[label] = value;
            remember(m_metadata, {std::string(written), std::string(value)});
        }
    }

    DataTable& addTable()
    {
        std::size_t bytes = sizeof(DataTable) + 2 * sizeof(DataColumn);
        for (const Fact& fact : m_metadata)
            bytes += sizeof fact + fact.label.size() + fact.value.size();
        m_reading.reserve(2 * bytes, m_line);
        return m_tables.emplace_back(
            DataTable{.source = m_reading.source,
                      .name = m_values["TITLE"],
                      .metadata = m_metadata,
                      .columns = {{"x", m_values["XUNITS"], "x", 1}, {"y", m_values["YUNITS"], "y", 2}},
                      .hasHeader = true});
    }

    [[nodiscard]] double number(const std::string& label, std::optional<double> otherwise = {})
    {
        std::string text = m_values[label];
        std::ranges::replace(text, ',', '.');
        const std::optional<double> value = text.empty() ? otherwise : parseNumber(text);
        if (!value)
            throw InputError(here(), concat("this JCAMP-DX block needs a number as ##", label, "= above its data."));
        return *value;
    }

    void readPoints(bool isEvenlySpaced)
    {
        const Place start = here();
        const double promised = number("NPOINTS");
        if (promised < 1 || promised > maxJcampPoints)
            throw InputError(start, concat("NPOINTS is ", promised, ", but the limit for JCAMP-DX is 1 to ",
                                           groupedNumber(maxJcampPoints), "."));
        const auto count = static_cast<std::size_t>(promised);
        m_reading.reserve(5 * count * sizeof(double), m_line);
        const std::size_t stride = isEvenlySpaced ? 1 : 2;
        const double xFactor = number("XFACTOR", 1);
        const double yFactor = number("YFACTOR", 1);
        const double firstX = isEvenlySpaced ? number("FIRSTX") : 0;
        const double lastX = isEvenlySpaced ? number("LASTX") : 0;
        const double step = (lastX - firstX) / std::max(promised - 1, 1.0);
        DataTable& table = addTable();
        JcampNumbers numbers(isEvenlySpaced, stride * count);
        while (!m_rest.empty() && !trimmed(m_rest.substr(0, 16)).starts_with("##")) {
            const std::string_view line = takeLine();
            numbers.addLine(line, here());
            table.lines.resize(numbers.values().size() / stride, m_line);
        }
        const Numbers& values = numbers.values();
        if (values.size() != stride * count && (m_isWhole || !m_rest.empty())) {
            throw InputError(start, concat("NPOINTS is ", count, ", but this JCAMP-DX block has ",
                                           values.size() > stride * count ? "more" : concat(table.rowCount()),
                                           ". The file is damaged."));
        }
        if (m_isWhole && m_rest.empty())
            throw InputError(here(), "this JCAMP-DX block has no ##END=. The file is cut short.");
        for (std::size_t i = 0; i < table.rowCount(); ++i) {
            const double evenX = i > 0 && i + 1 == count ? lastX : firstX + static_cast<double>(i) * step;
            table.columns[0].values.push_back(isEvenlySpaced ? evenX : xFactor * values[2 * i]);
            table.columns[1].values.push_back(yFactor * values[stride * i + stride - 1]);
        }
        for (DataColumn& column : table.columns)
            column.numberCount = std::ranges::count_if(column.values, [](double value) { return !std::isnan(value); });
    }

    std::string_view m_rest;
    bool m_isWhole;
    const Reading& m_reading;
    int m_line = 0;
    std::map<std::string, std::string> m_values; ///< of the block's records, by canonical label
    Facts m_metadata;
    std::vector<DataTable> m_tables;
};

} // namespace

bool isJcamp(std::string_view text)
{
    static const RE2 label(R"((?im)^\s*##\s*(JCAMP[-_ ]?DX|XY ?DATA|XY ?POINTS|PEAK ?TABLE|NTUPLES)\s*=)");
    const std::string_view head =
        text.substr(0, text.substr(0, 256).find("##") == std::string_view::npos ? 0 : 1 << 16);
    return RE2::PartialMatch({head.data(), head.size()}, label);
}

std::vector<DataTable> jcampTables(std::string_view text, bool isWhole, const Reading& reading)
{
    return JcampReader(text, isWhole, reading).read();
}

} // namespace warpfit::tables
