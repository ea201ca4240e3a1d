#include "core/analyses/curve_fit/model/formula_structure.h"

#include "core/analyses/curve_fit/model/curve_model.h"

#include <Eigen/QR>

// Dimensional analysis of a formula. A term's unit is a vector: its power of each parameter and of each variable, and
// the logarithm of a numerical factor. The terms of a sum or a comparison have the same unit, the arguments of
// functions and exponents have none, and the whole has that of y. A variable exponent counts as 1. These rules are
// linear equations for the parameters' units. One that does not constrain them further is dropped, which also drops
// contradictions such as x + 273.15, and the solution of least norm is taken.
//
// Two parameters of the same unit and role may belong to terms that can change places. Each one's term is the largest
// product or function that holds it and not the other, and the terms' other parameters are paired by unit and role.

namespace warpfit::curve_fit {
namespace {

using formula::Graph;
using formula::GraphNode;
using formula::Term;
using Role = ParameterScale::Role;

class Units {
    using enum formula::Operation;

public:
    Units(const Graph& graph, Term f, int parameters, int variables)
        : m_graph(graph), m_parameters(parameters), m_length(parameters + variables + 1), m_units(f + 1),
          m_rules(0, m_length)
    {
        for (const Term part : graph.partsOf({&f, 1}))
            m_units[part] = unitOf(graph[part]);
        require(m_units[f] - Eigen::VectorXd::Unit(m_length, parameters + curves::yColumn));
    }

    [[nodiscard]] std::vector<ParameterScale> scales() const
    {
        std::vector<ParameterScale> scales(m_parameters);
        if (m_rules.rows() == 0)
            return scales;
        const Eigen::MatrixXd solved = decomposed(m_rules).solve(-m_rules.rightCols(m_length - m_parameters));
        for (int i = 0; i < m_parameters; ++i) {
            scales[i].factor = std::exp(solved(i, solved.cols() - 1));
            for (int variable = 0; variable + 1 < solved.cols(); ++variable) {
                if (const double power = std::round(1e6 * solved(i, variable)) / 1e6; power != 0)
                    scales[i].powers.emplace_back(variable, power);
            }
        }
        return scales;
    }

private:
    [[nodiscard]] Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> decomposed(const Eigen::MatrixXd& rules) const
    {
        Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors;
        return factors.setThreshold(1e-9).compute(rules.leftCols(m_parameters));
    }

    void require(const Eigen::VectorXd& zero)
    {
        Eigen::MatrixXd more(m_rules.rows() + 1, m_length);
        more << m_rules, zero.transpose();
        if (!zero.head(m_parameters).isZero() && decomposed(more).rank() == more.rows())
            m_rules = more;
    }

    /// A constant 0 has any unit, and another constant takes that of what it is added to.
    Eigen::VectorXd common(Term a, Term b)
    {
        if (m_graph.constantValue(a) != 0 && m_graph.constantValue(b) != 0)
            require(m_units[a] - m_units[b]);
        const bool isSecondData = m_graph[b].parameters.none() && !m_graph.constantValue(b);
        return m_units[m_graph.constantValue(a) || (m_graph[a].parameters.any() && isSecondData) ? b : a];
    }

    Eigen::VectorXd unitOf(const GraphNode& node)
    {
        const auto [a, b, c] = node.operands;
        Eigen::VectorXd none = Eigen::VectorXd::Zero(m_length);
        switch (node.operation) {
        case Constant:
            return Eigen::VectorXd::Unit(m_length, m_length - 1) *
                   (std::isnormal(node.value) ? std::log(std::abs(node.value)) : 0);
        case Parameter:
            return Eigen::VectorXd::Unit(m_length, node.index);
        case Variable:
            return Eigen::VectorXd::Unit(m_length, m_parameters + node.index);
        case Add:
        case Subtract:
            return common(a, b);
        case Less:
        case Atan2:
            common(a, b);
            return none;
        case Select:
            return common(b, c);
        case Multiply:
            return m_units[a] + m_units[b];
        case Divide:
            return m_units[a] - m_units[b];
        case Negate:
        case Abs:
            return m_units[a];
        case Sqrt:
            return m_units[a] / 2;
        case Power:
            require(m_units[b]);
            return m_graph.constantValue(a) ? none : m_units[a] * m_graph.constantValue(b).value_or(1);
        default:
            // A power keeps the logarithm of its base's size, and that base may have a unit.
            if (node.operation != Log || m_graph[a].operation != Abs)
                require(m_units[a]);
            return none;
        }
    }

    const Graph& m_graph;
    int m_parameters;
    int m_length;
    std::vector<Eigen::VectorXd> m_units;
    Eigen::MatrixXd m_rules;
};

void findLandmark(Graph& graph, const GraphNode& node, Term own, Term data, ParameterScale& scale)
{
    using enum formula::Operation;
    const bool isOfX =
        graph[data].parameters.none() && (graph[data].variables << (formula::maxLeaves - curves::maxVariables)).any();
    if (!isOfX || graph[own].parameters.count() != 1 || graph[own].variables.any())
        return;
    Graph alone;
    std::vector<Term> leaves(formula::maxLeaves);
    for (int i = 0; i < formula::maxLeaves; ++i)
        leaves[i] = i < curves::columnCount ? alone.variable(i) : alone.parameter(i - curves::columnCount);
    const Term value = alone.adopt(graph, data, leaves);
    scale.landmark.emplace(alone, std::array{node.operation == Add ? alone.apply(Negate, value) : value},
                           std::span(leaves).first(curves::columnCount));
    scale.role = node.operation == Add ? scale.role : Role::Position;
}

void findRoles(Graph& graph, Term f, std::vector<ParameterScale>& scales)
{
    using enum formula::Operation;
    for (const Term part : graph.partsOf({&f, 1})) {
        const GraphNode node = graph[part];
        for (int side = 0; side < 2 && (node.operation == Add || node.operation == Subtract || node.operation == Less);
             ++side) {
            if (const Term own = node.operands[side]; graph[own].operation == Parameter)
                findLandmark(graph, node, own, node.operands[1 - side], scales[graph[own].index]);
        }
        for (int i = 0; i < std::ssize(scales) && (node.operation == Sin || node.operation == Cos); ++i) {
            ParameterScale& scale = scales[i];
            if (!node.parameters[i] || scale.landmark)
                continue;
            if (scale.powers.empty() && graph.constantValue(graph.derivative(node.operands[0], graph.parameter(i))))
                scale.role = Role::Phase;
            else if (scale.powers.size() == 1 && scale.powers[0].first < curves::maxVariables &&
                     std::abs(scale.powers[0].second) == 1)
                scale.role = Role::Frequency;
        }
    }
}

/// The parameters of the largest term that has `own` but not `other`, and is not a sum.
formula::Leaves termOf(const Graph& graph, const std::vector<Term>& parts, int own, int other)
{
    using enum formula::Operation;
    formula::Leaves all;
    for (const Term part : parts) {
        const GraphNode& node = graph[part];
        if (node.parameters[own] && !node.parameters[other] && node.operation != Add && node.operation != Subtract)
            all |= node.parameters;
    }
    return all;
}

bool scalesATerm(const CurveModel& model, int parameter)
{
    return model.isLinear(parameter) || model.amplitudes[parameter];
}

/// The parameters that shape a term, as the formula has them, and then those that scale one.
std::vector<int> orderOfParameters(const CurveModel& model)
{
    std::vector<int> order;
    for (const formula::Formula& one : model.spec.formulas) {
        for (const formula::Symbol& symbol : one.symbols) {
            const auto i =
                static_cast<int>(std::ranges::find(model.free, symbol.name, &Parameter::name) - model.free.begin());
            if (i < model.size() && std::ranges::count(order, i) == 0)
                order.push_back(i);
        }
    }
    std::ranges::stable_partition(order, [&model](int i) { return !scalesATerm(model, i); });
    return order;
}

std::vector<Exchange> exchangesOf(const Graph& graph, Term f, const CurveModel& model,
                                  const std::vector<ParameterScale>& scales)
{
    const std::vector<int> order = orderOfParameters(model);
    const auto areAlike = [&](int i, int j) {
        return scales[i].powers == scales[j].powers && scales[i].role == scales[j].role &&
               scalesATerm(model, i) == scalesATerm(model, j);
    };
    const std::vector<Term> parts = graph.partsOf({&f, 1});
    std::vector<Exchange> exchanges;
    for (auto i = order.begin(); i != order.end() && !scalesATerm(model, *i); ++i) {
        for (auto j = i + 1; j != order.end(); ++j) {
            if (!areAlike(*i, *j))
                continue;
            const formula::Leaves first = termOf(graph, parts, *i, *j);
            const formula::Leaves second = termOf(graph, parts, *j, *i);
            formula::Leaves unpaired = second & ~first;
            Exchange pairs;
            for (const int k : order) {
                const auto match =
                    std::ranges::find_if(order, [&](int other) { return unpaired[other] && areAlike(k, other); });
                if (first[k] && !second[k] && match != order.end()) {
                    pairs.push_back({k, *match});
                    unpaired.reset(*match);
                }
            }
            if (!pairs.empty() && pairs.front() == std::array{*i, *j})
                exchanges.push_back(std::move(pairs));
        }
    }
    return exchanges;
}

} // namespace

FormulaStructure structureOf(Graph& graph, Term f, const CurveModel& model)
{
    if (model.size() == 0)
        return {};
    const int variables = curves::columnCount + static_cast<int>(model.spec.constants.size());
    FormulaStructure structure{Units(graph, f, model.size(), variables).scales()};
    findRoles(graph, f, structure.scales);
    structure.exchanges = exchangesOf(graph, f, model, structure.scales);
    return structure;
}

} // namespace warpfit::curve_fit
