#pragma once

#include "core/formula/operation.h"

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace warpfit::formula {

/// A node of a Graph, which always comes after its operands.
using Term = int;
constexpr Term noTerm = -1;

/// The most parameters that a graph may have, and also the most variables.
constexpr int maxLeaves = 256;
using Leaves = std::bitset<maxLeaves>;

struct GraphNode {
    Operation operation = Operation::Constant;
    std::array<Term, 3> operands{noTerm, noTerm, noTerm};
    double value = 0;  ///< used by a constant
    int index = 0;     ///< the number of a parameter or variable
    Leaves variables;  ///< a bit for each variable that it depends on
    Leaves parameters; ///< a bit for each parameter that it depends on
};

/// Expressions in which equal terms are one node. Terms of constants alone are worked out as they are made.
class Graph {
public:
    [[nodiscard]] Term constant(double value);
    [[nodiscard]] Term parameter(int index);
    [[nodiscard]] Term variable(int index);
    /// A Power takes just its base and its exponent.
    [[nodiscard]] Term apply(Operation operation, Term a, Term b = noTerm, Term c = noTerm);

    /// The exact derivative of `term` by a parameter or variable.
    [[nodiscard]] Term derivative(Term term, Term leaf);
    /// Copies `term` from another graph, replacing its variable number i by the term `bindings[i]` of this one.
    [[nodiscard]] Term adopt(const Graph& other, Term term, std::span<const Term> bindings);

    [[nodiscard]] const GraphNode& operator[](Term term) const { return m_nodes[term]; }
    [[nodiscard]] std::optional<double> constantValue(Term term) const;
    /// The terms that `roots` are made of, themselves included, in order.
    [[nodiscard]] std::vector<Term> partsOf(std::span<const Term> roots) const;

private:
    [[nodiscard]] Term intern(GraphNode node);
    [[nodiscard]] std::optional<Term> simplified(Operation operation, Term a, Term b, Term c);
    [[nodiscard]] Term powerOf(Term base, Term exponent);

    std::vector<GraphNode> m_nodes;
    std::map<std::tuple<Operation, std::array<Term, 3>, std::uint64_t, int>, Term> m_known;
};

} // namespace warpfit::formula
