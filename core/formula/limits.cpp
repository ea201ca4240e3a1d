#include "core/formula/limits.h"

#include <algorithm>
#include <numbers>

// Removes the removable singularities of a formula. They are found by evaluating it at arbitrary parameters, with the
// variable at the values where a formula is likely to have one: 0, and each of its constants and other leaves, with
// either sign.
//
// A quotient that is 0/0 at such a value follows l'Hôpital's rule wherever both its parts are 0, up to four times. If
// the formula still has no value at 0 but settles as the variable approaches it, as x·ln x does, 0 is replaced by
// 1e-40.

namespace warpfit::formula {
namespace {

using enum Operation;

constexpr double nearlyZero = 1e-40;

double arbitraryValue(Term leaf)
{
    return 0.6 + std::fmod(leaf * std::numbers::phi, 1);
}

double valueAt(const Graph& graph, Term term, Term variable, double at)
{
    std::vector<double> values(term + 1);
    for (const Term part : graph.partsOf({&term, 1})) {
        const GraphNode& node = graph[part];
        const auto operand = [&](int i) { return node.operands[i] == noTerm ? 0 : values[node.operands[i]]; };
        if (node.operation == Constant)
            values[part] = node.value;
        else if (node.operation == Parameter || node.operation == Variable)
            values[part] = part == variable ? at : arbitraryValue(part);
        else
            withOperation<double>(node.operation,
                                  [&](auto function) { values[part] = function(operand(0), operand(1), operand(2)); });
    }
    return values[term];
}

std::vector<double> suspectValues(const Graph& graph, Term term)
{
    std::vector<double> values{0};
    for (const Term part : graph.partsOf({&term, 1})) {
        if (graph[part].operands[0] == noTerm) {
            const double value = graph.constantValue(part).value_or(arbitraryValue(part));
            values.insert(values.end(), {value, -value});
        }
    }
    return values;
}

Term isZero(Graph& graph, Term term)
{
    return graph.apply(Less, graph.apply(Abs, term), graph.constant(std::numeric_limits<double>::denorm_min()));
}

Term quotient(Graph& graph, Term above, Term below, Term variable, std::vector<double> suspects, int depth)
{
    const Term plain = graph.apply(Divide, above, below);
    std::erase_if(suspects, [&](double at) {
        return valueAt(graph, below, variable, at) != 0 || valueAt(graph, above, variable, at) != 0;
    });
    if (suspects.empty() || depth == 4)
        return plain;
    const Term limit = quotient(graph, graph.derivative(above, variable), graph.derivative(below, variable), variable,
                                suspects, depth + 1);
    return graph.apply(Select, isZero(graph, graph.apply(Add, graph.apply(Abs, above), graph.apply(Abs, below))), limit,
                       plain);
}

/// Builds `term` again, with `change(part, operands)` in the place of each part that has operands or is the variable.
template <class Change>
Term rebuilt(Graph& graph, Term term, Term variable, const Change& change)
{
    std::vector<Term> fresh(term + 1);
    for (const Term part : graph.partsOf({&term, 1})) {
        std::array<Term, 3> operands = graph[part].operands;
        std::ranges::transform(operands, operands.begin(), [&](Term one) { return one == noTerm ? one : fresh[one]; });
        fresh[part] = (graph[part].variables & graph[variable].variables).any() ? change(part, operands) : part;
    }
    return fresh[term];
}

} // namespace

Term withLimits(Graph& graph, Term term, Term variable)
{
    const Term ruled = rebuilt(graph, term, variable, [&](Term part, const std::array<Term, 3>& operands) {
        const Operation operation = graph[part].operation;
        if (operation == Divide)
            return quotient(graph, operands[0], operands[1], variable, suspectValues(graph, operands[1]), 0);
        return part == variable ? part : graph.apply(operation, operands[0], operands[1], operands[2]);
    });
    const double near = valueAt(graph, term, variable, nearlyZero);
    const bool settles =
        std::abs(near - valueAt(graph, term, variable, 1e10 * nearlyZero)) < 1e-9 * (1 + std::abs(near));
    if (!std::isnan(valueAt(graph, ruled, variable, 0)) || !settles)
        return ruled;
    const Term moved = graph.apply(Select, isZero(graph, variable), graph.constant(nearlyZero), variable);
    return rebuilt(graph, term, variable, [&](Term part, const std::array<Term, 3>& operands) {
        return part == variable ? moved : graph.apply(graph[part].operation, operands[0], operands[1], operands[2]);
    });
}

} // namespace warpfit::formula
