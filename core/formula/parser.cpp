#include "core/formula/parser.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>

namespace warpfit::formula {
namespace {

using enum Operation;

constexpr const char* namePattern = R"([\pL_][\pL\pM\pN_]*)";

struct Token : Symbol {
    enum class Kind : std::uint8_t { Name, Number, Sign, End };
    Kind kind = Kind::End;
};

int charactersIn(std::string_view text)
{
    return static_cast<int>(std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

/// A line break separates definitions only where an expression could end.
std::vector<Token> tokensOf(std::string_view text)
{
    static const RE2 pattern(
        concat(R"(([ \t\r\pZ]+)|()", namePattern, R"()|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(\*\*|[<>]=|(?s:.)))"));
    std::vector<Token> tokens;
    re2::StringPiece rest(text.data(), text.size());
    int position = 1;
    int depth = 0;
    for (std::string blank, name, number, sign; !rest.empty();) {
        if (!RE2::Consume(&rest, pattern, &blank, &name, &number, &sign))
            throw FormulaError(concat("has a byte that is not UTF-8 text at position ", position, "."));
        depth += static_cast<int>(sign == "(") - static_cast<int>(sign == ")");
        const bool couldEnd =
            depth == 0 && !tokens.empty() && (tokens.back().kind != Token::Kind::Sign || tokens.back().name == ")");
        if (!name.empty())
            tokens.push_back({{name, position}, Token::Kind::Name});
        else if (!number.empty())
            tokens.push_back({{number, position}, Token::Kind::Number});
        else if (!sign.empty() && (sign != "\n" || couldEnd))
            tokens.push_back({{sign == "\n" ? ";" : (sign == "\u2212" ? "-" : sign), position}, Token::Kind::Sign});
        position += charactersIn(concat(blank, name, number, sign));
    }
    while (!tokens.empty() && tokens.back().name == ";")
        tokens.pop_back();
    tokens.push_back({{"", position}});
    return tokens;
}

struct Function {
    Operation operation;
    std::size_t arguments = 1;
};

const std::map<std::string, Function, std::less<>>& functions()
{
    static const std::map<std::string, Function, std::less<>> all{
        {"exp", {Exp}},        {"expm1", {Expm1}}, {"ln", {Log}},      {"log", {Log}},      {"log10", {Log10}},
        {"log1p", {Log1p}},    {"sqrt", {Sqrt}},   {"abs", {Abs}},     {"sin", {Sin}},      {"cos", {Cos}},
        {"tan", {Tan}},        {"asin", {Asin}},   {"acos", {Acos}},   {"atan", {Atan}},    {"sinh", {Sinh}},
        {"cosh", {Cosh}},      {"tanh", {Tanh}},   {"erf", {Erf}},     {"erfc", {Erfc}},    {"lgamma", {LogGamma}},
        {"atan2", {Atan2, 2}}, {"min", {Less, 2}}, {"max", {Less, 2}}, {"pow", {Power, 2}}, {"gamma", {Gamma}},
        {"voigt", {Voigt, 3}}};
    return all;
}

/// Recursive descent, a function for each rule of the grammar in docs/formulas.md.
class Parser {
public:
    explicit Parser(std::string_view text) : m_tokens(tokensOf(text)) {}

    Formula parse() &&
    {
        while (next().kind == Token::Kind::Name && m_tokens[m_at + 1].name == "=") {
            const Token name = next();
            m_at += 2;
            const Term value = expression();
            if (next().kind == Token::Kind::End)
                throw FormulaError(name, concat("is defined, but no value follows. Leave out \"", name.name, " =\"."));
            expect(";", "an operator or the end of the definition");
            if (!m_names.try_emplace(name.name, value).second)
                throw FormulaError(name, "is defined after it was already used or defined.");
        }
        m_formula.value = expression();
        if (next().kind != Token::Kind::End)
            unexpected("an operator or the end");
        return std::move(m_formula);
    }

private:
    Term expression()
    {
        Term sum = term();
        for (bool plus = false; (plus = take("+")) || take("-");)
            sum = graph().apply(plus ? Add : Subtract, sum, term());
        return sum;
    }

    Term term()
    {
        Term product = unary();
        for (bool times = false; (times = take("*")) || take("/");)
            product = graph().apply(times ? Multiply : Divide, product, unary());
        return product;
    }

    Term unary()
    {
        if (m_depth++ > deepestNesting)
            throw FormulaError(next(), concat("is nested deeper than the limit of ", deepestNesting, "."));
        Term value = noTerm;
        if (take("-")) {
            value = graph().apply(Negate, unary());
        } else if (take("+")) {
            value = unary();
        } else {
            value = atom();
            if (take("^") || take("**"))
                value = graph().apply(Power, value, unary());
        }
        --m_depth;
        return value;
    }

    Term atom()
    {
        const Token token = next();
        if (take("(")) {
            const Term inner = expression();
            expect(")", "an operator or \")\"");
            return inner;
        }
        if (token.kind != Token::Kind::Name && token.kind != Token::Kind::Number)
            unexpected("a number, a name or \"(\"");
        ++m_at;
        if (token.kind == Token::Kind::Name && take("("))
            return token.name == "if" ? condition() : call(token);
        if (token.kind == Token::Kind::Name)
            return named(token);
        if (const std::optional<double> number = parseNumber(token.name))
            return graph().constant(*number);
        throw FormulaError(token, "is beyond the range of numbers.");
    }

    Term named(const Token& token)
    {
        if (const auto known = m_names.find(token.name); known != m_names.end())
            return known->second;
        if (m_formula.symbols.size() == maxLeaves)
            throw FormulaError(token, "is too many names: the limit is 32 parameters.");
        m_formula.symbols.push_back({token.name, token.position});
        return m_names[token.name] = graph().variable(static_cast<int>(m_formula.symbols.size()) - 1);
    }

    Term condition()
    {
        const Term left = expression();
        const std::string comparison = next().name;
        if (!take("<") && !take("<=") && !take(">") && !take(">="))
            unexpected("<, <=, > or >=");
        const Term right = expression();
        expect(",", "\",\" and the value where the condition holds");
        const Term whereTrue = expression();
        expect(",", "\",\" and the value where the condition fails");
        const Term whereFalse = expression();
        expect(")", "an operator or \")\"");
        const Term less = comparison == "<" || comparison == ">=" ? graph().apply(Less, left, right)
                                                                  : graph().apply(Less, right, left);
        return comparison.ends_with('=') ? graph().apply(Select, less, whereFalse, whereTrue)
                                         : graph().apply(Select, less, whereTrue, whereFalse);
    }

    Term call(const Token& name)
    {
        const auto found = functions().find(name.name);
        if (found == functions().end()) {
            std::vector<std::string> names{"if"};
            for (const auto& function : functions())
                names.push_back(function.first);
            throw FormulaError(
                name, concat("is not a function. To multiply, write *. The functions are ", join(names, ", "), "."));
        }
        std::vector<Term> arguments{expression()};
        while (take(","))
            arguments.push_back(expression());
        expect(")", "an operator, \",\" or \")\"");
        const Function function = found->second;
        const bool isExtreme = function.operation == Less; // min and max take two or more arguments
        if (isExtreme ? arguments.size() < 2 : arguments.size() != function.arguments) {
            throw FormulaError(name, concat("takes ", counted(static_cast<int>(function.arguments), "argument"),
                                            ", not ", arguments.size(), "."));
        }
        Term value = arguments.front();
        if (function.operation == Voigt)
            return voigt(value, arguments[1], arguments[2]);
        if (!isExtreme)
            return graph().apply(function.operation, value, arguments.size() > 1 ? arguments[1] : noTerm);
        for (const Term other : std::span(arguments).subspan(1)) {
            const Term wins =
                name.name == "min" ? graph().apply(Less, other, value) : graph().apply(Less, value, other);
            value = graph().apply(Select, wins, other, value);
        }
        return value;
    }

    /// The operation takes widths whose sum is 1. Their signs do not matter.
    Term voigt(Term offset, Term sigma, Term gamma)
    {
        const auto over = [&](Term term) {
            return graph().apply(Divide, term,
                                 graph().apply(Add, graph().apply(Abs, sigma), graph().apply(Abs, gamma)));
        };
        return over(graph().apply(Voigt, over(offset), over(graph().apply(Abs, sigma))));
    }

    [[nodiscard]] Graph& graph() { return m_formula.graph; }
    [[nodiscard]] const Token& next() const { return m_tokens[m_at]; }

    bool take(std::string_view sign)
    {
        const bool found = next().name == sign;
        m_at += found ? 1 : 0;
        return found;
    }

    void expect(std::string_view sign, std::string_view wanted)
    {
        if (!take(sign))
            unexpected(wanted);
    }

    [[noreturn]] void unexpected(std::string_view wanted) const
    {
        if (next().kind == Token::Kind::End)
            throw FormulaError(concat("ends at position ", next().position, ", where ", wanted, " should be."));
        const bool juxtaposed = next().kind != Token::Kind::Sign || next().name == "(";
        throw FormulaError(next(),
                           concat("stands where ", wanted, " should be.", juxtaposed ? " To multiply, write *." : "",
                                  next().name == "," ? " Write numbers with a decimal point." : ""));
    }

    std::vector<Token> m_tokens;
    std::size_t m_at = 0;
    int m_depth = 0;
    Formula m_formula;
    std::map<std::string, Term> m_names{{"pi", m_formula.graph.constant(pi)}};
};

} // namespace

FormulaError::FormulaError(const Symbol& token, std::string_view problem)
    : std::runtime_error(concat("has ", inQuotes(token.name), " at position ", token.position, ", which ", problem))
{
}

Formula parseFormula(std::string_view text)
{
    if (charactersIn(text) > longestFormula)
        throw FormulaError(
            concat("has ", groupedNumber(charactersIn(text)), " characters, but the limit is ", longestFormula, "."));
    return Parser(text).parse();
}

bool isName(std::string_view text)
{
    static const RE2 pattern(namePattern);
    return RE2::FullMatch({text.data(), text.size()}, pattern);
}

} // namespace warpfit::formula
