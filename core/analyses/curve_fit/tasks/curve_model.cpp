#include "core/analyses/curve_fit/tasks/curve_model.h"

#include <map>

// Compiles a job's model f into tapes for the residuals and their exact Jacobian. The residual is
//       f − y              for constant noise,
//       ln f − ln y        for log noise,
//       (f − y)/sigma      for known errors.
//
// The parameters in which f is jointly linear are found from the symbolic derivatives: in order, a parameter joins the
// set if ∂f/∂p depends neither on itself nor on those already in it. StartFinder solves for these directly. Under log
// noise it uses the residual (f − y)/y, which is linear in them and equals ln f − ln y to first order.
//
// The constants in `secondsPerPass` are rough costs per call and per instruction. They affect only scheduling.

namespace warpfit::curve_fit {
namespace {

using formula::Graph;
using formula::Operation;
using formula::Tape;
using formula::Term;

/// A spec's formulas in one graph, with the parameters as either kind of leaf, and x as the other.
class Expressions {
public:
    Expressions(const FitSpec& spec, bool parametersVary)
    {
        for (int i = 0; i < curves::columnCount; ++i)
            columns.push_back(parametersVary ? graph.parameter(i) : graph.variable(i));
        for (const Parameter& parameter : spec.parameters) {
            const auto number = static_cast<int>(free.size());
            if (!parameter.fixed)
                free.push_back(parametersVary ? graph.variable(number) : graph.parameter(number));
            m_names[parameter.name] = parameter.fixed ? graph.constant(*parameter.fixed) : free.back();
        }
        for (const formula::Symbol& symbol : spec.formula.symbols) {
            if (const std::optional<int> variable = spec.variableNamed(symbol.name))
                m_names[symbol.name] = columns[*variable];
        }
        model = adopt(spec.formula);
    }

    Term define(const Derived& derived) { return m_names[derived.name] = adopt(derived.formula); }

    std::vector<Term> withSlopes(Term term, const std::vector<Term>& leaves)
    {
        std::vector<Term> terms{term};
        for (const Term leaf : leaves)
            terms.push_back(graph.derivative(term, leaf));
        return terms;
    }

    Graph graph;
    std::vector<Term> columns;
    std::vector<Term> free;
    Term model = formula::noTerm;

private:
    Term adopt(const formula::Formula& formula)
    {
        std::vector<Term> bindings;
        bindings.reserve(formula.symbols.size());
        for (const formula::Symbol& symbol : formula.symbols)
            bindings.push_back(m_names.at(symbol.name));
        return graph.adopt(formula.graph, formula.value, bindings);
    }

    std::map<std::string, Term> m_names;
};

} // namespace

PreparedTape::PreparedTape(const Graph& graph, std::span<const Term> outputs, std::span<const Term> columns)
{
    const std::vector<Term> terms = formula::dataTerms(graph, outputs);
    m_prepare = Tape(graph, terms, columns);
    m_tape = Tape(graph, outputs, terms);
}

PackedPoints PreparedTape::pack(std::span<const CurvePart> parts, formula::TapeRunner& runner, Slot& slot) const
{
    return pack(parts, runner, [&slot](std::size_t count) {
        return reinterpret_cast<double*>(slot.lendInput(count * sizeof(double)).data());
    });
}

PackedPoints PreparedTape::pack(const CurvePart& part, formula::TapeRunner& runner, Numbers& storage) const
{
    return pack({&part, 1}, runner, [&storage](std::size_t count) {
        storage.resize(count);
        return storage.data();
    });
}

PackedPoints PreparedTape::pack(std::span<const CurvePart> parts, formula::TapeRunner& runner,
                                const std::function<double*(std::size_t)>& allocate) const
{
    PackedPoints packed;
    packed.pieces.reserve(parts.size());
    std::int64_t length = 0;
    for (const CurvePart& part : parts) {
        packed.pieces.push_back({length, part.count});
        length += formula::padded(part.count);
    }
    const formula::TapeView tape = m_prepare.view();
    double* values = allocate(length * tape.outputCount);
    packed.values = {values, static_cast<std::size_t>(length * tape.outputCount)};
    std::vector<double*> targets;
    for (int column = 0; column < tape.outputCount; ++column) {
        packed.starts.push_back(column * length);
        targets.push_back(values + column * length);
    }
    for (const CurvePart& part : parts) {
        runner.evaluate(tape, nullptr,
                        {part.set->values(), (*part.set)[part.curve].starts.data(), part.first, part.count},
                        targets.data());
        for (double*& target : targets)
            target += formula::padded(part.count);
    }
    return packed;
}

CurveModel::CurveModel(FitSpec given) : spec(std::move(given))
{
    std::ranges::copy_if(spec.parameters, std::back_inserter(free), [](const Parameter& one) { return !one.fixed; });

    Expressions overPoints(spec, false);
    Graph& graph = overPoints.graph;
    const Term f = overPoints.model;
    const Term y = overPoints.columns[curves::yColumn];
    Term difference = graph.apply(Operation::Subtract, f, y);
    if (spec.noise != Noise::Constant) {
        const Term scale = spec.noise == Noise::Log ? y : overPoints.columns[curves::sigmaColumn];
        difference =
            graph.apply(Operation::Multiply, difference, graph.apply(Operation::Divide, graph.constant(1), scale));
    }
    const Term residual = spec.noise == Noise::Log ? graph.apply(Operation::Subtract, graph.apply(Operation::Log, f),
                                                                 graph.apply(Operation::Log, y))
                                                   : difference;
    residuals = {graph, overPoints.withSlopes(residual, overPoints.free), overPoints.columns};
    curve = {graph, overPoints.withSlopes(f, overPoints.free), overPoints.columns};

    std::vector<Term> linearLeaves;
    std::uint64_t linearSet = 0;
    for (int i = 0; i < size(); ++i) {
        const Term slope = graph.derivative(f, overPoints.free[i]);
        if (const std::uint64_t with = linearSet | std::uint64_t{1} << i; (graph[slope].parameters & with) == 0) {
            linearSet = with;
            linear.push_back(i);
            linearLeaves.push_back(overPoints.free[i]);
        }
        if (graph[slope].parameters == 0 || (free[i].builtin && free[i].builtin->isOffset))
            offsets.push_back(i);
    }
    linearResiduals = {graph, overPoints.withSlopes(difference, linearLeaves), overPoints.columns};

    Expressions overDraws(spec, true);
    curveOverDraws = {overDraws.graph, std::array{overDraws.model}, overDraws.free};
    std::vector<Term> outputs;
    for (const Derived& one : spec.derived) {
        const Term value = overDraws.define(one);
        derivedVaries.push_back(overDraws.graph[value].variables != 0);
        std::ranges::copy(overDraws.withSlopes(value, overDraws.free), std::back_inserter(outputs));
    }
    derived = {overDraws.graph, outputs, overDraws.free};
}

ModelView CurveModel::view() const
{
    ModelView view{.tape = residuals.view(), .size = size(), .noiseSd = spec.noiseSd.fixed.value_or(0)};
    std::ranges::transform(free, view.lower, &Parameter::lower);
    std::ranges::transform(free, view.upper, &Parameter::upper);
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
        sum += square(spec.noise == Noise::Log ? 1 + std::abs(std::log(y[i])) : scaled);
    }
    return std::sqrt(sum * static_cast<double>(y.size()) / std::max(count, 1.0));
}

double CurveModel::secondsPerPass(double points) const
{
    return 2e-7 + 3e-10 * points * (residuals.view().instructionCount + size());
}

} // namespace warpfit::curve_fit
