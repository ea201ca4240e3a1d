// Symbolic differentiation in forward mode. The graph is walked from the leaves up, and each term's derivative (its
// tangent) is built from those of its operands by the sum, product, quotient and chain rules. The results are new terms
// of the same graph, so a model and its Jacobian share their common parts. No finite differences are used.
//
// Two rules keep a zero derivative from becoming NaN. The derivative of an untaken branch is dropped by the same Select
// as its value. The chain rule multiplies with Operation::Chain, for which 0 times infinity is 0.
// So does the quotient rule, where the divisor is infinite at some points, as 1 + (EC50/x)^n is at x = 0.

#include "core/formula/graph.h"

#include <numbers>

namespace warpfit::formula {
namespace {

using enum Operation;

/// A term that can be written with operators.
struct Expression {
    Graph& graph;
    Term term;

    [[nodiscard]] bool isZero() const { return graph.constantValue(term) == 0; }
    [[nodiscard]] Expression number(double value) const { return {graph, graph.constant(value)}; }
    [[nodiscard]] Expression with(Operation operation, Term b = noTerm, Term c = noTerm) const
    {
        return {graph, graph.apply(operation, term, b, c)};
    }
    [[nodiscard]] Expression chained(Expression tangent) const { return with(Chain, tangent.term); }

    Expression operator+(Expression b) const { return with(Add, b.term); }
    Expression operator-(Expression b) const { return with(Subtract, b.term); }
    Expression operator-() const { return isZero() ? *this : with(Negate); }
    Expression operator*(Expression b) const { return isZero() || b.isZero() ? number(0) : with(Multiply, b.term); }
    Expression operator/(Expression b) const { return isZero() ? *this : with(Divide, b.term); }
};

/// The derivative of a function of one argument at `a`, where its value is `f`.
Expression slopeOf(Operation function, Expression a, Expression f)
{
    const Expression one = a.number(1);
    // clang-format off
    switch (function) {
    case Sqrt: return a.number(0.5) / f;
    case Exp: return f;
    case Expm1: return a.with(Exp);
    case Log: return one / a;
    case Log10: return a.number(std::numbers::log10e) / a;
    case Log1p: return one / (one + a);
    case Sin: return a.with(Cos);
    case Cos: return -a.with(Sin);
    case Tan: return one + f * f;
    case Asin: return one / ((one - a) * (one + a)).with(Sqrt);
    case Acos: return -slopeOf(Asin, a, f);
    case Atan: return one / (one + a * a);
    case Sinh: return a.with(Cosh);
    case Cosh: return a.with(Sinh);
    case Tanh: return one / (a.with(Cosh) * a.with(Cosh));
    case Erf: return a.number(2 * std::numbers::inv_sqrtpi) * (-(a * a)).with(Exp);
    case Erfc: return -slopeOf(Erf, a, f);
    case Gamma: return f * a.with(Digamma);
    case LogGamma: return a.with(Digamma);
    default: return a.number(notANumber); // second derivatives are only tested for their dependencies
    }
    // clang-format on
}

Expression tangentOf(Graph& graph, Term term, const std::vector<Term>& tangents)
{
    const GraphNode node = graph[term];
    const auto operand = [&](int i) { return Expression{graph, node.operands[i]}; };
    const auto tangent = [&](int i) { return Expression{graph, tangents[node.operands[i]]}; };
    const Expression f{graph, term};
    const Expression a = operand(0);
    const Expression b = operand(1);
    switch (node.operation) {
    case Add:
        return tangent(0) + tangent(1);
    case Subtract:
        return tangent(0) - tangent(1);
    case Multiply:
    case Chain:
        return tangent(0) * b + a * tangent(1);
    case Divide:
        if (graph[b.term].variables.none())
            return (tangent(0) - f * tangent(1)) / b;
        return (f.number(1) / b).chained(tangent(0) - f.chained(tangent(1)));
    case Negate:
        return -tangent(0);
    case Abs:
        return a.with(Less, graph.constant(0)).with(Select, (-tangent(0)).term, tangent(0).term);
    case Less:
        return f.number(0);
    case Select:
        return a.with(Select, tangent(1).term, tangent(2).term);
    case Power:
        return a.with(PowerSlope, b.term, term).chained(tangent(0)) + f.chained(operand(2)).chained(tangent(1));
    case Voigt:
        return a.with(VoigtByOffset, b.term).chained(tangent(0)) + a.with(VoigtByShare, b.term).chained(tangent(1));
    case Atan2:
        return (b * tangent(0) - a * tangent(1)) / (a * a + b * b);
    default:
        return slopeOf(node.operation, a, f).chained(tangent(0));
    }
}

} // namespace

Term Graph::derivative(Term term, Term leaf)
{
    const GraphNode by = m_nodes[leaf];
    std::vector<Term> tangents(term + 1, constant(0));
    for (const Term part : partsOf({&term, 1})) {
        if (part == leaf)
            tangents[part] = constant(1);
        else if (((m_nodes[part].variables & by.variables) | (m_nodes[part].parameters & by.parameters)).any())
            tangents[part] = tangentOf(*this, part, tangents).term;
    }
    return tangents[term];
}

} // namespace warpfit::formula
