#include "core/formula/graph.h"

#include <algorithm>
#include <bit>

// Builds expressions as a directed acyclic graph in which equal terms share one node. Each new term is simplified
// first: constants are folded, identities such as a + 0, a·1 and ln(exp a) are removed, and the operands of commutative
// operations are sorted. Dividing by a term of the parameters alone becomes multiplying by its reciprocal.
//
// A constant integer power is expanded by repeated squaring, up to an exponent of ±64, which is a tuning choice. A
// power of ½ becomes a square root. Any other power is exp(b·ln|a|), with ln|a| as a term of its own, so that a fit
// computes it only once where a is data.

namespace warpfit::formula {

using enum Operation;

Term Graph::constant(double value)
{
    return intern({.operation = Constant, .value = value});
}

Term Graph::parameter(int index)
{
    return intern({.operation = Parameter, .index = index, .parameters = Leaves().set(index)});
}

Term Graph::variable(int index)
{
    return intern({.operation = Variable, .index = index, .variables = Leaves().set(index)});
}

Term Graph::apply(Operation operation, Term a, Term b, Term c)
{
    if (operation == Power)
        return powerOf(a, b);
    const std::array operands{a, b, c};
    if (std::ranges::all_of(operands, [this](Term term) { return term == noTerm || constantValue(term); })) {
        const auto valueOf = [this](Term term) { return constantValue(term).value_or(0); };
        double value = 0;
        withOperation<double>(operation, [&](auto function) { value = function(valueOf(a), valueOf(b), valueOf(c)); });
        return constant(value);
    }
    if (const std::optional<Term> simpler = simplified(operation, a, b, c))
        return *simpler;
    if ((operation == Add || operation == Multiply || operation == Chain) && a > b)
        std::swap(a, b);
    return intern({operation, {a, b, c}});
}

std::optional<Term> Graph::simplified(Operation operation, Term a, Term b, Term c)
{
    const std::optional<double> left = constantValue(a);
    const std::optional<double> right = constantValue(b);
    if (operation == Chain && (left == 0 || right == 0))
        return constant(0);
    if (operation == Chain && (std::isfinite(left.value_or(notANumber)) || std::isfinite(right.value_or(notANumber))))
        return apply(Multiply, a, b);
    if (((operation == Add || operation == Subtract) && right == 0) ||
        ((operation == Multiply || operation == Divide) && right == 1))
        return a;
    if ((operation == Add && left == 0) || (operation == Multiply && left == 1) || (operation == Select && b == c))
        return b;
    if ((operation == Subtract && left == 0) || (operation == Multiply && left == -1))
        return apply(Negate, b);
    const GraphNode inner = m_nodes[a];
    if ((operation == Negate && inner.operation == Negate) || (operation == Log && inner.operation == Exp))
        return inner.operands[0];
    // One division for all the points, in place of one for each.
    if (operation == Divide && inner.variables.any() && m_nodes[b].variables.none() && !right)
        return apply(Multiply, a, apply(Divide, constant(1), b));
    return std::nullopt;
}

Term Graph::powerOf(Term base, Term exponent)
{
    const double power = constantValue(exponent).value_or(notANumber);
    if (constantValue(base) && constantValue(exponent))
        return constant(std::pow(m_nodes[base].value, power));
    if (power == 0.5)
        return apply(Sqrt, base);
    if (power != std::round(power) || std::abs(power) > 64)
        return intern({Power, {base, exponent, apply(Log, apply(Abs, base))}});
    Term product = constant(1);
    for (auto rest = static_cast<unsigned>(std::abs(power)); rest != 0; rest /= 2) {
        if (rest % 2 == 1)
            product = apply(Multiply, product, base);
        base = apply(Multiply, base, base);
    }
    return power < 0 ? apply(Divide, constant(1), product) : product;
}

Term Graph::intern(GraphNode node)
{
    const auto [entry, isNew] =
        m_known.try_emplace({node.operation, node.operands, std::bit_cast<std::uint64_t>(node.value), node.index},
                            static_cast<Term>(m_nodes.size()));
    if (isNew) {
        for (const Term operand : node.operands) {
            node.variables |= operand == noTerm ? Leaves() : m_nodes[operand].variables;
            node.parameters |= operand == noTerm ? Leaves() : m_nodes[operand].parameters;
        }
        m_nodes.push_back(node);
    }
    return entry->second;
}

Term Graph::adopt(const Graph& other, Term term, std::span<const Term> bindings)
{
    std::vector<Term> adopted(term + 1);
    for (const Term part : other.partsOf({&term, 1})) {
        const GraphNode& node = other[part];
        const auto operand = [&](int i) { return node.operands[i] == noTerm ? noTerm : adopted[node.operands[i]]; };
        if (node.operation == Constant)
            adopted[part] = constant(node.value);
        else if (node.operation == Variable)
            adopted[part] = bindings[node.index];
        else
            adopted[part] = apply(node.operation, operand(0), operand(1), operand(2));
    }
    return adopted[term];
}

std::optional<double> Graph::constantValue(Term term) const
{
    return term != noTerm && m_nodes[term].operation == Constant ? std::optional(m_nodes[term].value) : std::nullopt;
}

std::vector<Term> Graph::partsOf(std::span<const Term> roots) const
{
    std::vector<bool> needed(m_nodes.size());
    for (const Term root : roots)
        needed[root] = true;
    std::vector<Term> parts;
    for (auto term = static_cast<Term>(m_nodes.size()) - 1; term >= 0; --term) {
        if (!needed[term])
            continue;
        parts.push_back(term);
        for (const Term operand : m_nodes[term].operands) {
            if (operand != noTerm)
                needed[operand] = true;
        }
    }
    std::ranges::reverse(parts);
    return parts;
}

} // namespace warpfit::formula
