#include "core/signal/settings/steps.h"

#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "core/signal/settings/step_schema.h"

namespace warpfit::dsp {
namespace {

constexpr std::size_t maxSteps = 200;

/// One step's keys.
class StepReader {
public:
    StepReader(const Node& step, const StepKind& kind) : m_name(kind.name), m_settings(step, kind.schema, {})
    {
        m_settings.checkPresence();
    }

    [[nodiscard]] bool isEnabled() const { return m_settings.flag(key("enabled")); }

    [[nodiscard]] Step step() const
    {
        Step step{.name = m_name, .only = regions("only")};
        if (m_name == "derivative")
            step.action = derivative();
        else if (m_name == "cumulative_integral")
            step.action = CumulativeIntegral{};
        else if (m_name == "integral")
            step.action = Integral{m_settings.interval(key("range"), {-unbounded, unbounded})};
        else if (m_name == "normalize")
            step.action = Normalize{chosen<Normalize::Method>("method"),
                                    {m_settings.numbers(key("to"))[0], m_settings.numbers(key("to"))[1]}};
        else if (m_name == "baseline")
            step.action = Baseline{chosen<Baseline::Method>("method"),
                                   whole("degree"),
                                   regions("regions"),
                                   m_settings.integer(key("points")),
                                   m_settings.optionalNumber(key("lambda")),
                                   number("p"),
                                   whole("iterations")};
        else if (m_name == "interpolate")
            step.action =
                Interpolate{chosen<Interpolate::Method>("method"), curves::xValuesOf(*given("x"), key("x"), 1).front()};
        else if (m_name == "crop")
            step.action = Crop{regions("regions")};
        else if (m_name == "fft")
            step.action = Spectrum{chosen<Spectrum::Output>("output"), m_settings.text(key("window")) == "hann"};
        else if (m_name == "formula")
            step.action = formulas();
        else
            step.action = smoothing();
        return step;
    }

private:
    [[nodiscard]] std::string key(const char* name) const { return concat(m_name, ".", name); }
    [[nodiscard]] const Node* given(const char* name) const { return m_settings.root().find(key(name)); }
    [[nodiscard]] double number(const char* name) const { return m_settings.number(key(name)); }
    [[nodiscard]] int whole(const char* name) const { return static_cast<int>(m_settings.integer(key(name))); }

    template <class Enumeration>
    [[nodiscard]] Enumeration chosen(const char* name) const
    {
        return m_settings.choice<Enumeration>(key(name));
    }

    /// Reads a list of regions. Each is widened slightly, to allow for rounding error in a generated or converted x.
    [[nodiscard]] Regions regions(const char* name) const
    {
        const Node* list = given(name);
        if (!list)
            return {};
        const bool isOnePair = list->items.empty() || !list->items.front().isList();
        Regions ends;
        for (const Node& pair : isOnePair ? std::vector{*list} : list->items) {
            for (const Node& end : pair.items) {
                const double outward = ends.size() % 2 == 0 ? -1 : 1;
                const double value = end.isNull() ? outward * unbounded : parseNumber(end.text).value_or(notANumber);
                ends.push_back(value + outward * 1e-15 * std::abs(value));
            }
            if (pair.items.size() != 2 || !(ends.end()[-2] <= ends.back()))
                refuse(*list, key(name), "a list of [low, high], with null for an open end");
        }
        return ends;
    }

    [[nodiscard]] Smoothing smoothing() const
    {
        using enum Smoothing::Kind;
        if (m_name == "gaussian")
            return {Gaussian, static_cast<int>(std::floor(number("truncate") * number("sigma") + 0.5)), number("sigma"),
                    0, chosen<Edges>("edges")};
        if (m_name != "savgol")
            return {m_name == "median" ? Median : Average, whole("window") / 2, 0, 0, chosen<Edges>("edges")};
        if (whole("order") >= whole("window"))
            m_settings.fail(key("order"),
                            concat("is ", whole("order"), ", but must be below the window of ", whole("window"), "."));
        return {Savgol, whole("window") / 2, 0, whole("order"), Edges::Polynomial};
    }

    [[nodiscard]] Derivative derivative() const
    {
        constexpr std::array sides{0, 1, -1};
        const Derivative step{whole("order"), sides.at(chosen<std::size_t>("method"))};
        if (step.order == 2 && step.side != 0)
            m_settings.fail(key("method"), "must be central where order is 2.");
        return step;
    }

    [[nodiscard]] formula::Term termOf(const char* name, formula::Graph& graph) const
    {
        const std::string text = m_settings.text(key(name));
        try {
            const formula::Formula parsed = formula::parseFormula(text);
            std::vector<formula::Term> bindings;
            for (const formula::Symbol& symbol : parsed.symbols) {
                const auto statistic = std::ranges::find(statisticNames, symbol.name) - statisticNames.begin();
                if (symbol.name == "x" || symbol.name == "y")
                    bindings.push_back(graph.variable(symbol.name == "x" ? 0 : 1));
                else if (statistic < std::ssize(statisticNames))
                    bindings.push_back(graph.parameter(static_cast<int>(statistic)));
                else
                    throw formula::FormulaError(symbol, "is not x, y, ymin, ymax, ymean or ystd.");
            }
            return graph.adopt(parsed.graph, parsed.value, bindings);
        } catch (const formula::FormulaError& error) {
            m_settings.fail(key(name), concat(inQuotes(text), " ", error.what()));
        }
    }

    [[nodiscard]] Formulas formulas() const
    {
        if (!given("x") && !given("y"))
            m_settings.fail(m_name, "needs a y, an x or both, such as {y: ln(y)}.");
        for (const auto& [unit, axis] : {std::pair{"x_unit", "x"}, {"y_unit", "y"}}) {
            if (given(unit) && !given(axis))
                m_settings.fail(key(unit), concat("names the unit of a new ", axis, ", but the step gives none."));
        }
        if (given("x") && given("only"))
            m_settings.fail(key("only"), "applies to steps that keep x, but this formula changes it.");
        formula::Graph graph;
        const std::array columns{graph.variable(0), graph.variable(1)};
        std::vector outputs{given("y") ? termOf("y", graph) : columns[1]};
        if (given("x"))
            outputs.push_back(termOf("x", graph));
        return {{graph, outputs, columns},
                given("y") != nullptr,
                given("x") != nullptr,
                m_settings.text(key("x_unit")),
                m_settings.text(key("y_unit"))};
    }

    std::string m_name;
    Settings m_settings;
};

std::string grouped(const std::string& unit)
{
    return unit.find_first_of("/·.*^ ") == std::string::npos ? unit : "(" + unit + ")";
}

/// The product or quotient of two units. It is empty unless both are known.
std::string combined(const std::string& left, const char* sign, const std::string& right, const char* power = "")
{
    return left.empty() || right.empty()
               ? ""
               : concat(left.find('/') == std::string::npos ? left : grouped(left), sign, grouped(right), power);
}

void changeUnits(const Spectrum& spectrum, std::string& x, std::string& y)
{
    if (x == "s" || x == "ms")
        x = x == "s" ? "Hz" : "kHz";
    else
        x = x.starts_with("1/") ? x.substr(2) : combined("1", "/", x);
    if (spectrum.output == Spectrum::Output::Psd)
        y = combined(y.empty() ? y : grouped(y) + "^2", "/", x);
    else if (spectrum.output == Spectrum::Output::Phase)
        y = "rad";
}

} // namespace

std::string Step::title() const
{
    return concat("Step ", number, " (", name, ")");
}

bool Step::keepsSigma() const
{
    return std::holds_alternative<Smoothing>(action) || std::holds_alternative<Baseline>(action) ||
           std::holds_alternative<Crop>(action) || std::holds_alternative<Integral>(action) ||
           (std::holds_alternative<Formulas>(action) && !std::get<Formulas>(action).changesY);
}

bool Step::isLinearSmoother() const
{
    const auto* smoothing = std::get_if<Smoothing>(&action);
    return smoothing && smoothing->kind != Smoothing::Kind::Median;
}

bool Step::mixesPoints() const
{
    return std::holds_alternative<Derivative>(action) || std::holds_alternative<CumulativeIntegral>(action) ||
           std::holds_alternative<Interpolate>(action) || std::holds_alternative<Spectrum>(action);
}

bool Step::staysOnCpu() const
{
    return (loadsCurves() && !std::holds_alternative<Spectrum>(action)) ||
           std::holds_alternative<Interpolate>(action) || std::holds_alternative<Crop>(action);
}

bool Step::loadsCurves() const
{
    const auto* baseline = std::get_if<Baseline>(&action);
    const auto* normalize = std::get_if<Normalize>(&action);
    return std::holds_alternative<Spectrum>(action) || (baseline && baseline->method == Baseline::Method::Als) ||
           (normalize && normalize->method == Normalize::Method::Robust);
}

std::vector<Step> stepsOf(const Settings& settings)
{
    std::vector<Step> steps;
    const Node* list = settings.root().find("steps");
    if (list && list->items.size() > maxSteps)
        settings.fail("steps", concat("has ", list->items.size(), " entries, but the limit is ", maxSteps, "."));
    for (int number = 1; list && number <= std::ssize(list->items); ++number) {
        try {
            const Node step = normalStep(list->items[number - 1]);
            const StepReader reader(step, *std::ranges::find(stepKinds(), step.entries.front().key, &StepKind::name));
            Step read = reader.step();
            read.number = number;
            if (reader.isEnabled())
                steps.push_back(std::move(read));
        } catch (const InputError& error) {
            throw InputError(error.place(), concat("in step ", number, ", ", error.cause()), "steps");
        }
    }
    return steps;
}

std::string xNameAfter(const std::vector<Step>& steps, std::string name)
{
    for (const Step& step : steps) {
        if (std::holds_alternative<Spectrum>(step.action))
            name = "Frequency";
        else if (const auto* formulas = std::get_if<Formulas>(&step.action); formulas && formulas->changesX)
            name.clear();
    }
    return name.empty() ? "x" : name;
}

std::array<std::string, 2> unitsAfter(const std::vector<Step>& steps, std::array<std::string, 2> units)
{
    auto& [x, y] = units;
    for (const Step& step : steps) {
        const std::string before = y;
        if (const auto* derivative = std::get_if<Derivative>(&step.action)) {
            y = combined(y, "/", x, derivative->order == 2 ? "^2" : "");
        } else if (std::holds_alternative<CumulativeIntegral>(step.action)) {
            y = combined(y, "·", x);
        } else if (std::holds_alternative<Normalize>(step.action)) {
            y.clear();
        } else if (const auto* spectrum = std::get_if<Spectrum>(&step.action)) {
            changeUnits(*spectrum, x, y);
        } else if (const auto* formulas = std::get_if<Formulas>(&step.action)) {
            x = formulas->changesX ? formulas->xUnit : x;
            y = formulas->changesY ? formulas->yUnit : y;
        }
        if (!step.only.empty() && y != before)
            y.clear();
    }
    return units;
}

} // namespace warpfit::dsp
