#include "core/curves/curve_input.h"

#include "core/base/text.h"
#include "core/curves/array_curves.h"
#include "core/curves/conditions.h"
#include "core/curves/table_curves.h"
#include "core/engine/progress.h"
#include "core/job/common_settings.h"
#include "core/job/read_settings.h"
#include "core/tables/table_file.h"

#include <numeric>
#include <set>

namespace warpfit::curves {
namespace {

namespace fs = std::filesystem;

/// For a column in which equal cells mostly come together.
void append(Labels& labels, const std::string& text)
{
    if (labels.texts.empty() || labels.texts.back() != text)
        labels.texts.push_back(text);
    labels.codes.push_back(static_cast<std::uint32_t>(labels.texts.size() - 1));
}

std::vector<std::string> distinct(const Labels& labels)
{
    const std::set<std::string> texts(labels.texts.begin(), labels.texts.end());
    return {texts.begin(), texts.end()};
}

/// The files' names, with as many folders as it takes to tell them apart.
std::vector<std::string> shortNames(const std::vector<fs::path>& paths)
{
    fs::path common = paths.front().parent_path();
    std::set<fs::path> names;
    for (const fs::path& path : paths) {
        names.insert(path.filename());
        common = std::accumulate(common.begin(), std::ranges::mismatch(common, path).in1, fs::path(), std::divides{});
    }
    std::vector<std::string> texts;
    texts.reserve(paths.size());
    for (const fs::path& path : paths)
        texts.push_back(names.size() == paths.size() ? path.filename() : path.lexically_relative(common));
    return texts;
}

class CurveReader {
public:
    CurveReader(const Settings& settings, PointRules rules, std::stop_token stop)
        : m_settings(settings), m_performance(performanceOf(settings)), m_stop(std::move(stop)),
          m_choice(curveChoiceOf(settings)), m_conditions(settings),
          m_filter(settings, m_choice, rules), m_input{CurveSet(m_choice.variables(),
                                                                m_choice.sigma || m_choice.sigmaValue)}
    {
        m_choice.notCurves = m_conditions.columnsUsed();
    }

    void read(const fs::path& path, const std::string& source)
    {
        const CurveSink sink = [&](const RawCurve& curve) { add(curve, path, source); };
        std::string checksum;
        if (tables::holdsArrays(path)) {
            checksum = curvesOfArrays(
                path, m_choice, [&](double values) { makeRoom(path, values); }, sink);
        } else {
            tables::ReadOptions options = readOptionsOf(m_settings);
            options.memoryBytes = m_performance.hostBudgetBytes;
            const tables::TableFile file = tables::readTables(path, options, m_stop);
            m_input.warnings.insert(m_input.warnings.end(), file.warnings.begin(), file.warnings.end());
            curvesOfTables(file, m_choice, sink);
            makeRoom(path, 0);
            checksum = file.checksum;
        }
        m_input.files.push_back({fs::absolute(path).string(), checksum});
    }

    CurveInput finish() &&
    {
        m_input.sources.values = std::move(m_sources);
        m_input.names.values = std::move(m_names);
        m_input.extras = m_conditions.finish(m_input.names, m_input.warnings);
        if (m_input.curves.size() == 0)
            m_settings.fail(m_settings.has("where") ? "where" : "input", "leaves no curve.");
        std::ranges::move(m_filter.warnings(m_input.curves, m_input.names), std::back_inserter(m_input.warnings));
        m_input.yUnits = distinct(m_yUnits);
        m_input.xUnit = commonUnit("x", m_xUnits);
        m_input.yUnit = commonUnit("y", m_yUnits);
        return std::move(m_input);
    }

private:
    void makeRoom(const fs::path& path, double values)
    {
        const double total = static_cast<double>(m_input.curves.bytes()) / sizeof(double) + values;
        m_performance.requireMemory(2 * total * sizeof(double), "holding the curves", {path.string()});
        if (m_input.curves.size() == 0)
            m_input.curves.reserve(static_cast<std::size_t>(total));
    }

    void add(const RawCurve& curve, const fs::path& path, const std::string& source)
    {
        throwIfStopped(m_stop);
        if (!m_conditions.admit(curve, path.filename()))
            return;
        const PointFilter::Kept kept = m_filter.filter(curve);
        if (m_input.curves.size() == 0) {
            m_input.xLabel = curve.labels[0];
            m_input.yLabel = curve.labels[yColumn];
        }
        m_input.curves.add(kept.columns);
        m_input.dropped.push_back(kept.dropped);
        append(m_sources, source);
        append(m_names, curve.name);
        append(m_xUnits, kept.xUnit);
        append(m_yUnits, kept.yUnit);
    }

    std::string commonUnit(const std::string& axis, const Labels& units)
    {
        std::vector<std::string> all = distinct(units);
        if (all.size() == 1)
            return all.front();
        std::ranges::transform(all, all.begin(), inQuotes);
        m_input.warnings.push_back(concat("The curves' ", axis, " are in different units (", join(all, ", "),
                                          "); the column ", axis, "_unit gives each one's. To convert them, set units.",
                                          axis, "."));
        m_input.extras.push_back({axis + "_unit", "", units});
        return "";
    }

    const Settings& m_settings;
    Performance m_performance;
    std::stop_token m_stop;
    CurveChoice m_choice;
    Conditions m_conditions;
    PointFilter m_filter;
    CurveInput m_input;
    Labels m_sources;
    Labels m_names;
    Labels m_xUnits;
    Labels m_yUnits;
};

} // namespace

Table CurveInput::table(Labels statuses) const
{
    Integers numbers(curves.size());
    Integers counts(curves.size());
    for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
        numbers[curve] = curve;
        counts[curve] = curves[curve].count;
    }
    return {{{"curve", "", std::move(numbers)},
             sources,
             names,
             {"status", "", std::move(statuses)},
             {"n_points", "", std::move(counts)},
             {"n_dropped", "", dropped}}};
}

const std::vector<std::string>& commonColumnNames()
{
    static const std::vector<std::string> names{"curve",    "source",    "name",   "status",
                                                "n_points", "n_dropped", "x_unit", "y_unit"};
    return names;
}

CurveInput readCurves(const Settings& settings, PointRules rules, const std::stop_token& stop)
{
    CurveReader reader(settings, rules, stop);
    const std::vector<fs::path> paths = settings.files("input");
    const std::vector<std::string> names = shortNames(paths);
    for (std::size_t i = 0; i < paths.size(); ++i)
        reader.read(paths[i], names[i]);
    return std::move(reader).finish();
}

} // namespace warpfit::curves
