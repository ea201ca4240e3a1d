#pragma once

#include "core/formula/graph.h"

#include <stdexcept>
#include <string>

namespace warpfit::formula {

/// A name that a formula uses but does not define.
struct Symbol {
    std::string name;
    int position = 0; ///< where it is first used, counted in characters from 1
};

/// A parsed formula, in which symbol number i is variable number i. Whoever uses it says what each stands for.
struct Formula {
    Graph graph;
    Term value = noTerm;
    std::vector<Symbol> symbols;

    [[nodiscard]] bool dependsOn(std::size_t symbol) const { return graph[value].variables[symbol]; }
};

/// An error in a formula. `what()` quotes the token and its position, and is worded to follow "the formula ...".
class FormulaError : public std::runtime_error {
public:
    FormulaError(const Symbol& token, std::string_view problem);
    using std::runtime_error::runtime_error;
};

constexpr int longestFormula = 4096;
constexpr int deepestNesting = 64;

/// Throws FormulaError.
[[nodiscard]] Formula parseFormula(std::string_view text);

/// Whether the text is a valid name in a formula.
[[nodiscard]] bool isName(std::string_view text);

} // namespace warpfit::formula
