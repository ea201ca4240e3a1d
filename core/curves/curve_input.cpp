#include "core/curves/curve_input.h"

#include "core/base/text.h"
#include "core/curves/array_curves.h"
#include "core/curves/conditions.h"
#include "core/curves/table_curves.h"
#include "core/engine/progress.h"
#include "core/io/files/text_encoding.h"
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

/// The files' names, with as many folders as it takes to tell them apart.
std::vector<std::string> shortNames(const std::vector<Input>& inputs)
{
    fs::path common = inputs.front().path.parent_path();
    std::set<fs::path> names;
    for (const auto& [path, array] : inputs) {
        names.insert(path.filename());
        common = std::accumulate(common.begin(), std::ranges::mismatch(common, path).in1, fs::path(), std::divides{});
    }
    std::vector<std::string> texts;
    texts.reserve(inputs.size());
    for (const auto& [path, array] : inputs)
        texts.push_back(
            validUtf8((names.size() == inputs.size() ? path.filename() : path.lexically_relative(common)).string()));
    return texts;
}

class CurveReader {
public:
    CurveReader(const CurveSpec& spec, PointRules rules, const Performance& performance, PointSink& sink,
                std::stop_token stop)
        : m_spec(spec), m_choice(spec.choice), m_performance(performance), m_sink(sink), m_stop(std::move(stop)),
          m_conditions(spec.conditions), m_filter(m_choice, rules)
    {
    }

    void read(const Input& input, const std::string& source)
    {
        const fs::path& path = input.path;
        const CurveSink sink = [&, fileName = validUtf8(path.filename().string())](const RawCurve& curve) {
            add(curve, fileName, source);
        };
        const auto makeRoom = [&](double values) {
            m_performance.requireMemory(m_sink.bytesNeeded(values), "holding the curves", {path.string()});
        };
        std::string checksum;
        if (choosesArrays(input, m_choice)) {
            checksum = curvesOfArrays(input, m_choice, m_sink.maxPointsAtOnce(), makeRoom, sink);
        } else {
            const tables::TableFile file = tables::readTables(path, m_spec.reading, m_stop);
            m_labels.warnings.insert(m_labels.warnings.end(), file.warnings.begin(), file.warnings.end());
            tables::withAdvice(file.advice, [&] { warn(curvesOfTables(file, m_choice, sink), file.advice); });
            m_advice = std::max(m_advice, file.advice);
            makeRoom(0);
            checksum = file.checksum;
        }
        m_labels.files.push_back({input.fullName(), checksum});
    }

    void read(const PixelStack& stack, const std::string& source)
    {
        const std::int64_t count = std::ssize(stack.pixels());
        m_performance.requireMemory(m_sink.bytesNeeded(static_cast<double>(count * stack.shape().count)),
                                    "holding the curves", {stack.files().front().path});
        stack.read({0, count}, [&](const RawCurve& curve) { add(curve, source, source); });
        m_labels.files = stack.files();
        m_labels.warnings = stack.warnings();
    }

    CurveLabels finish() &&
    {
        m_filter.checkExclusions();
        m_labels.sources.values = std::move(m_sources);
        m_labels.names.values = std::move(m_names);
        m_labels.conditions = m_conditions.finish(m_labels.names, m_labels.warnings);
        if (m_labels.dropped.empty())
            m_spec.selection.fail("leaves no curve.");
        warn(m_filter.warnings(m_sink.curves(), m_labels.names), m_advice);
        warnOfUnits("x", m_labels.units[0].texts);
        warnOfUnits("y", m_labels.units[1].texts);
        return std::move(m_labels);
    }

private:
    void add(const RawCurve& curve, const std::string& fileName, const std::string& source)
    {
        throwIfStopped(m_stop);
        const bool isNew = curve.firstPoint == 0 && m_parts++ % m_choice.channels() == 0;
        if (isNew)
            m_isAdmitted = m_conditions.admit(curve, fileName);
        if (!m_isAdmitted)
            return;
        const PointFilter::Kept kept = m_filter.filter(curve);
        m_sink.add(curve, kept);
        if (m_labels.dropped.empty()) {
            m_labels.xLabel = curve.labels[0];
            m_labels.yLabel = curve.labels[yColumn];
        }
        if (isNew) {
            m_labels.dropped.push_back(0);
            m_labels.addUnits({kept.xUnit, kept.yUnit});
            append(m_sources, source);
            append(m_names, curve.name);
        }
        m_labels.dropped.back() += kept.dropped;
    }

    void warn(const std::vector<std::string>& warnings, const std::string& advice)
    {
        for (const std::string& warning : warnings)
            m_labels.warnings.push_back(advice.empty() ? warning : concat(warning, " ", advice));
    }

    void warnOfUnits(const char* axis, std::vector<std::string> units)
    {
        std::ranges::transform(units, units.begin(), inQuotes);
        if (units.size() > 1) {
            m_labels.warnings.push_back(concat("The curves' ", axis, " are in different units (", join(units, ", "),
                                               "); the column ", axis,
                                               "_unit gives each one's. To convert them, set units.", axis, "."));
        }
    }

    const CurveSpec& m_spec;
    const CurveChoice& m_choice;
    const Performance& m_performance;
    PointSink& m_sink;
    std::stop_token m_stop;
    Conditions m_conditions;
    PointFilter m_filter;
    std::int64_t m_parts = 0; ///< the curves so far, with each channel counted
    bool m_isAdmitted = false;
    std::string m_advice; ///< of any of the files
    CurveLabels m_labels;
    Labels m_sources;
    Labels m_names;
};

struct MemorySink final : PointSink {
    explicit MemorySink(const CurveChoice& choice)
        : set(choice.variables(), choice.hasSigma(), choice.joinsY), channels(choice.channels())
    {
    }

    [[nodiscard]] std::int64_t maxPointsAtOnce() const override { return INT64_MAX; }
    void add(const RawCurve& /*curve*/, const PointFilter::Kept& kept) override
    {
        if (set.size() == 0)
            set.reserve(static_cast<std::size_t>(expected));
        if (channels == 1)
            return set.add(kept.columns);
        for (int i = 0; i < channelColumn; ++i)
            std::ranges::copy(kept.columns[i], std::back_inserter(joined[i]));
        joined[channelColumn].resize(joined[yColumn].size(), channel);
        if (++channel < channels)
            return;
        CurveSet::Columns whole;
        std::ranges::copy(joined, whole.begin());
        set.add(whole);
        joined = {};
        channel = 0;
    }

    [[nodiscard]] const CurveSet* curves() const override { return &set; }

    [[nodiscard]] double bytesNeeded(double values) override
    {
        expected = static_cast<double>(set.bytes()) / sizeof(double) + values;
        return 2 * expected * sizeof(double);
    }

    CurveSet set;
    int channels;
    int channel = 0;
    std::array<Numbers, columnCount> joined; ///< the earlier channels of a curve
    double expected = 0;
};

} // namespace

CurveLabels readPoints(const CurveSpec& spec, PointRules rules, const Performance& performance, PointSink& sink,
                       const std::stop_token& stop, const PixelStack* stack)
{
    CurveReader reader(spec, rules, performance, sink, stop);
    const std::vector<Input> inputs = spec.input.resolve();
    const std::vector<std::string> names = shortNames(inputs);
    if (stack)
        reader.read(*stack, names.front());
    for (std::size_t i = 0; i < inputs.size() && !stack; ++i)
        reader.read(inputs[i], names[i]);
    return std::move(reader).finish();
}

CurveInput readCurves(const CurveSpec& spec, PointRules rules, const Performance& performance,
                      const std::stop_token& stop, const PixelStack* stack)
{
    MemorySink sink(spec.choice);
    CurveLabels labels = readPoints(spec, rules, performance, sink, stop, stack);
    return {std::move(labels), std::move(sink.set)};
}

} // namespace warpfit::curves
