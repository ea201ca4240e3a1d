#include "core/analyses/curve_fit/model/curve_model.h"

#include "core/formula/limits.h"

#include <map>
#include <numeric>

// Compiles a job's model f into tapes for the residuals and their exact Jacobian. Every kind of noise is fitted by
// least squares, on residuals whose squares add up to −2·ln L but for a constant and the noise's scale s:
//       f − y                                   constant
//       ln f − ln y                             log
//       (f − y)/sigma                           known errors
//       ±√(2·(f − y + y·ln(y/f)))               poisson; these are the deviance residuals
//       ±s·√(5·ln(1 + (f − y)²/(4s²)))          robust, which is Student's t with 4 degrees of freedom
//
// The last two are written as a difference times a factor that is a series near f = y. A Poisson mean is kept positive
// by taking (f + √(f² + 1e-12))/2 for f, and where y is 0, a negative f costs (1000·f)². The Fisher information of a
// point is 1/f for counts, and 5/(7s²) for the t.
//
// The parameters in which f is jointly linear are found from the symbolic derivatives: in order, a parameter joins the
// set if ∂f/∂p depends neither on itself nor on those already in it. The search solves for these directly, by least
// squares with weights that depend on y alone.
//
// The constants in `secondsPerPass` are rough costs per call and per instruction. They affect only scheduling.

namespace warpfit::curve_fit {
namespace {

using formula::Graph;
using formula::Operation;
using formula::Term;

/// Formulas of f, y, sigma and q, which is the reciprocal of the scale of robust noise.
struct NoiseFormulas {
    const char* definitions = "";
    const char* residual = "f-y";
    const char* slope = "1"; ///< of the residual, by f
    const char* miss = "f-y";
    const char* level = "f";
    const char* rootOfInformation = "1";
    const char* linearWeight = "1";
};

NoiseFormulas formulasOf(Noise noise)
{
    switch (noise) {
    case Noise::Log:
        return {"", "ln(f)-ln(y)", "1/f", "ln(f)-ln(y)", "ln(f)", "1/f", "1/y"};
    case Noise::Known:
        return {"w=1/sigma;", "(f-y)*w", "w", "(f-y)*w", "f", "w", "w"};
    case Noise::Poisson:
        return {"h=sqrt(f*f+1e-12); g=if(f<0,5e-13/(h-f),(f+h)/2); m=if(y>0,y,1); v=g*(1/m); u=v-1; b=1000*min(f,0);"
                "k=sqrt(if(y>0,if(abs(u)<0.01,1-u*(2/3-u*(1/2-u*(2/5-u*(1/3-u*(2/7))))),2*(u-ln(v))/(u*u)),2*g+b*b));",
                "if(y>0,sqrt(m)*u*k,k)",
                "if(y>0,sqrt(m)/h,g/h+1000*b)/k",
                "(g-y)/sqrt(g)",
                "g",
                "1/sqrt(g)",
                "1/sqrt(y+1)"};
    case Noise::Robust:
        return {"z=((f-y)*(q/2))^2; k=sqrt(1.25*if(z<0.001,1-z*(1/2-z*(1/3-z/4)),ln(1+z)/z));",
                "(f-y)*k",
                "1.25/((1+z)*k)",
                "f-y",
                "f",
                "sqrt(5/7)"};
    default:
        return {};
    }
}

/// A spec's formulas in one graph, whose leaves the caller chooses.
class Expressions {
public:
    using Leaf = std::function<Term(Graph&, int)>;

    /// `column` gives each x, and after those the channel.
    Expressions(const CurveModel& compiled, const Leaf& column, const Leaf& parameter, const Leaf& constant)
    {
        const FitSpec& spec = compiled.spec;
        for (int i = 0; i <= spec.variables; ++i)
            columns.push_back(column(graph, i));
        for (int i = 0; i < std::ssize(spec.constants); ++i)
            names[spec.constants[i]] = constant(graph, i);
        for (const Parameter& one : spec.parameters)
            names[one.name] = graph.constant(one.fixed.value_or(0));
        for (int i = 0; i < compiled.size(); ++i)
            free.push_back(names[compiled.free[i].name] = parameter(graph, i));
        for (const ParameterChoice& choice : spec.choices) {
            names[choice.name] = chosen(names.at(choice.constant), choice.count,
                                        [&](int i) { return names.at(spec.parameters[choice.first + i].name); });
        }
        model = chosen(columns.back(), static_cast<int>(spec.formulas.size()), [&](int channel) {
            for (const formula::Symbol& symbol : spec.formulas[channel].symbols) {
                if (const std::optional<int> variable = spec.variableNamed(symbol.name))
                    names.try_emplace(symbol.name, columns[*variable]);
            }
            return adopt(spec.formulas[channel]);
        });
    }

    Term adopt(const formula::Formula& formula)
    {
        std::vector<Term> bindings;
        bindings.reserve(formula.symbols.size());
        for (const formula::Symbol& symbol : formula.symbols)
            bindings.push_back(names.contains(symbol.name) ? names[symbol.name] : formula::noTerm);
        return graph.adopt(formula.graph, formula.value, bindings);
    }

    std::vector<Term> withSlopes(Term term)
    {
        std::vector<Term> terms{term};
        for (const Term leaf : free)
            terms.push_back(graph.derivative(term, leaf));
        return terms;
    }

    Graph graph;
    std::map<std::string, Term> names;
    std::vector<Term> columns;
    std::vector<Term> free;
    Term model = formula::noTerm;

private:
    /// `option(i)` where `index` is i.
    Term chosen(Term index, int count, const std::function<Term(int)>& option)
    {
        Term value = option(0);
        for (int i = 1; i < count; ++i)
            value = graph.apply(Operation::Select, graph.apply(Operation::Less, index, graph.constant(i - 0.5)), value,
                                option(i));
        return value;
    }
};

Expressions::Leaf variablesFrom(int first)
{
    return [first](Graph& graph, int i) { return graph.variable(first + i); };
}

Expressions::Leaf parametersFrom(int first)
{
    return [first](Graph& graph, int i) { return graph.parameter(first + i); };
}

/// The formula with its limits at each of the spec's variables.
formula::Formula withLimitsInX(formula::Formula typed, const FitSpec& spec)
{
    for (int i = 0; i < std::ssize(typed.symbols); ++i) {
        if (spec.variableNamed(typed.symbols[i].name))
            typed.value = formula::withLimits(typed.graph, typed.value, typed.graph.variable(i));
    }
    return typed;
}

} // namespace

CurveModel::CurveModel(FitSpec given) : spec(std::move(given))
{
    for (const bool isShared : {false, true}) {
        ownCount = size();
        for (int i = 0; i < std::ssize(spec.parameters); ++i) {
            if (const Parameter& one = spec.parameters[i]; !one.fixed && one.sharedBy.has_value() == isShared) {
                free.push_back(one);
                placeOfFree.push_back(i);
                lower.push_back(one.lower);
                upper.push_back(one.upper);
            }
        }
    }
    compileOverPoints();
    compileForOutput();
}

void CurveModel::compileOverPoints()
{
    const auto column = [this](Graph& graph, int i) {
        return graph.variable(i < spec.variables ? i : curves::channelColumn);
    };
    Expressions typed(*this, column, parametersFrom(0), variablesFrom(curves::columnCount));
    for (formula::Formula& one : spec.builtin ? std::span<formula::Formula>() : spec.formulas)
        one = withLimitsInX(std::move(one), spec);
    Expressions whole(*this, column, parametersFrom(0), variablesFrom(curves::columnCount));
    Graph& graph = whole.graph;
    const std::vector<Term> slopes = whole.withSlopes(whole.model);

    // A limit's branches would hide that the formula is linear, so this is read from the formula as it was typed.
    formula::Leaves linearSet;
    formula::Leaves ownSlopesUse;
    for (int i = 0; i < size(); ++i) {
        const formula::Leaves uses = typed.graph[typed.graph.derivative(typed.model, typed.free[i])].parameters;
        if ((uses & formula::Leaves(linearSet).set(i)).none()) {
            linearSet.set(i);
            linear.push_back(i);
        } else if ((uses & formula::Leaves(amplitudes).set(i)).none()) {
            amplitudes.set(i);
        }
        if (uses.none() || (free[i].builtin && free[i].builtin->isOffset))
            offsets.push_back(i);
        ownSlopesUse |= i < ownCount ? uses : formula::Leaves();
    }
    isLinearInOwn = (spec.noise == Noise::Constant || spec.noise == Noise::Known) &&
                    (ownSlopesUse << (formula::maxLeaves - ownCount)).none();
    if (size() <= maxParameters)
        structure = structureOf(typed.graph, typed.model, *this);

    const NoiseFormulas noise = formulasOf(spec.noise);
    whole.names = {{"f", whole.model},
                   {"y", graph.variable(curves::yColumn)},
                   {"sigma", graph.variable(curves::sigmaColumn)},
                   {"q", graph.variable(curves::columnCount + static_cast<int>(spec.constants.size()))}};
    const auto termOf = [&](const char* text) {
        return whole.adopt(formula::parseFormula(std::string(noise.definitions) + text));
    };
    std::vector<int> all(size());
    std::iota(all.begin(), all.end(), 0);
    const auto withJacobian = [&](Term value, const char* weight, const std::vector<int>& by) {
        const Term factor = termOf(weight);
        std::vector<Term> terms{value};
        for (const int i : by)
            terms.push_back(graph.apply(Operation::Multiply, factor, slopes[1 + i]));
        return terms;
    };
    std::vector<std::pair<formula::Tape*, std::vector<Term>>> tapes{
        {&residuals, withJacobian(termOf(noise.residual), noise.slope, all)},
        {&linearResiduals, withJacobian(graph.apply(Operation::Multiply, termOf("f-y"), termOf(noise.linearWeight)),
                                        noise.linearWeight, linear)},
        {&misses, {termOf(noise.miss), termOf(noise.level)}},
        {&information, withJacobian(termOf(noise.miss), noise.rootOfInformation, all)}};
    tapes.emplace_back(&posterior, tapes.front().second);
    if (spec.isBayes && spec.noise == Noise::Robust) {
        const Term scale = spec.noiseSd.fixed ? graph.constant(*spec.noiseSd.fixed) : graph.parameter(size());
        whole.names["q"] = graph.apply(Operation::Divide, graph.constant(1), scale);
        std::vector<Term>& terms = tapes.back().second = withJacobian(termOf(noise.residual), noise.slope, all);
        if (!spec.noiseSd.fixed)
            terms.push_back(graph.derivative(terms.front(), scale));
    }

    std::vector<Term> outputs;
    for (const auto& [tape, terms] : tapes)
        std::ranges::copy(terms, std::back_inserter(outputs));
    columns = {graph, outputs};
    for (const auto& [tape, terms] : tapes)
        *tape = {graph, terms, columns.terms()};
}

void CurveModel::compileForOutput()
{
    Expressions atPoint(*this, variablesFrom(0), parametersFrom(0), parametersFrom(size()));
    curve = {atPoint.graph, atPoint.withSlopes(atPoint.model), atPoint.columns};
    Expressions overDraws(*this, parametersFrom(static_cast<int>(spec.constants.size())), variablesFrom(0),
                          parametersFrom(0));
    curveOverDraws = {overDraws.graph, std::array{overDraws.model}, overDraws.free};
    std::vector<Term> values;
    for (const Derived& one : spec.derived) {
        const Term value = atPoint.names[one.name] = atPoint.adopt(one.formula);
        derived.emplace_back(atPoint.graph, atPoint.withSlopes(value), std::span<const Term>());
        derivedUses.push_back(atPoint.graph[value].parameters);
        values.push_back(overDraws.names[one.name] = overDraws.adopt(one.formula));
    }
    derivedOverDraws = {overDraws.graph, values, overDraws.free};
}

Numbers CurveModel::allValues(const double* point) const
{
    Numbers values(spec.parameters.size());
    std::ranges::transform(spec.parameters, values.begin(), [](const Parameter& one) { return one.fixed.value_or(0); });
    for (int i = 0; i < size(); ++i)
        values[placeOfFree[i]] = point[i];
    return values;
}

bool CurveModel::derivedVaries(std::size_t which, int parameters) const
{
    return (derivedUses[which] << (formula::maxLeaves - parameters)).any();
}

ModelView CurveModel::view(const formula::Tape& tape) const
{
    ModelView view{.tape = tape.view(), .size = size(), .noiseSd = spec.noiseSd.fixed.value_or(0)};
    std::copy_n(lower.begin(), std::min(size(), maxUnknowns), view.lower);
    std::copy_n(upper.begin(), std::min(size(), maxUnknowns), view.upper);
    return view;
}

double CurveModel::dataNorm(const CurvePart& part) const
{
    // Only the norm's order of magnitude matters, so it is estimated from at most 16 points.
    const std::span<const double> y = part.column(curves::yColumn);
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; i < y.size(); i += 1 + y.size() / 16, ++count) {
        const double scaled = spec.noise == Noise::Known ? y[i] / part.column(curves::sigmaColumn)[i] : y[i];
        if (spec.noise == Noise::Poisson) // whose residuals lose two digits where their series ends
            sum += 1e4 * (1 + y[i]);
        else
            sum += square(spec.noise == Noise::Log ? 1 + std::abs(std::log(y[i])) : scaled);
    }
    return std::sqrt(sum * static_cast<double>(y.size()) / std::max(count, 1.0));
}

double CurveModel::secondsPerPass(double points) const
{
    const formula::TapeView tape = residuals.view();
    return 2e-7 + points * (3e-10 * tape.instructionCount + 1e-10 * tape.productCount(tape.outputCount));
}

double DerivedValues::at(const CurveModel& model, int which, const double* point, const Numbers& constants,
                         double* gradient)
{
    m_parameters.assign(point, point + model.size());
    m_parameters.insert(m_parameters.end(), constants.begin(), constants.end());
    const std::span<const double> values = m_runner.values(model.derived[which], m_parameters.data());
    std::ranges::copy(values.subspan(1), gradient);
    return values.front();
}

} // namespace warpfit::curve_fit
