#include "core/base/text.h"
#include "core/formula/parser.h"
#include "core/formula/tape.h"
#include "tests/support/testing.h"

#include <numbers>

namespace warpfit::test {
namespace {

using namespace formula;

/// The value of a formula of x and k, and its slope in k, at each x.
TapeRunner::Columns valuesOf(const std::string& text, double k, const std::vector<double>& x,
                             SimdSet set = chosenSimdSet())
{
    const Formula parsed = parseFormula(text);
    Graph graph;
    std::vector<formula::Term> bindings;
    bindings.reserve(parsed.symbols.size());
    for (const Symbol& symbol : parsed.symbols)
        bindings.push_back(symbol.name == "x" ? graph.variable(0) : graph.parameter(0));
    const formula::Term value = graph.adopt(parsed.graph, parsed.value, bindings);
    const std::array outputs{value, graph.derivative(value, graph.parameter(0))};
    return TapeRunner(set).outputs(Tape(graph, outputs, std::array{graph.variable(0)}), &k, {x}, x.size());
}

class FormulaTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void valuesFollowTheGrammar_data()
    {
        QTest::addColumn<double>("value"); // at x = 3, k = 2
        const std::vector<std::pair<const char*, double>> rows{{"-x^2", -9},
                                                               {"2^3^2", 512},
                                                               {"1/2", 0.5},
                                                               {"x-k-1", 0},
                                                               {"12/x/k", 2},
                                                               {"k**-x", 0.125},
                                                               {"+x*-k", -6},
                                                               {"(-k)^x", -8},
                                                               {"1e-1*x+.5", 0.8},
                                                               {"u = x+1; τ = u*k; τ/u", 2},
                                                               {"if(x<=3, 1, 0)+if(x<3, 10, 0)", 1},
                                                               {"if(x>=k, x, k)", 3},
                                                               {"min(x, k)+10*max(x, k)", 32},
                                                               {"cos(pi)", -1},
                                                               {"log(exp(k))+log10(1000)", 5},
                                                               {"lgamma(x)", std::numbers::ln2},
                                                               {"atan2(k, -k)", 0.75 * std::numbers::pi},
                                                               {"pow(x, k)", 9}};
        for (const auto& [text, value] : rows)
            QTest::newRow(text) << value;
    }

    void valuesFollowTheGrammar()
    {
        QFETCH(double, value);
        VERIFY_NEAR(valuesOf(QTest::currentDataTag(), 2, {3})[0][0], value, 1e-13);
    }

    void slopesMatchDifferencesOnEveryInstructionSet()
    {
        std::vector<std::string> texts{
            "(k*x)^k", "x^(k-1)/k", "atan2(k, x)+atan2(x, k)", "min(k, x)*max(k*k, x)", "if(x<0.5, k^3, 1/k)",
            "(-k*x)^3"};
        for (const std::string& function :
             split("exp expm1 ln log10 log1p sqrt abs sin cos tan asin acos atan sinh cosh tanh erf erfc lgamma", ' '))
            texts.push_back(function + "(k*x)");
        std::vector<double> x(301); // more than a tile, and no whole number of lanes
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = 0.1 + 0.00301 * static_cast<double>(i);
        for (int set = 0; set <= static_cast<int>(supportedSimdSet()); ++set) {
            for (const std::string& text : texts) {
                const auto at = [&](double k) { return valuesOf(text, k, x, static_cast<SimdSet>(set)); };
                const auto [below, here, above] = std::array{at(0.7 - 1e-6), at(0.7), at(0.7 + 1e-6)};
                for (std::size_t i = 0; i < x.size(); ++i) // a central difference is good to about 1e-9 here
                    QVERIFY2(std::abs(here[1][i] - (above[0][i] - below[0][i]) / 2e-6) < 1e-7, text.c_str());
            }
        }
    }

    void theExponentialMatchesTheStandardLibrarysOnEveryInstructionSet()
    {
        std::vector<double> x(14'181);
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = -708.33 + 0.1 * static_cast<double>(i);
        const double endless = std::numeric_limits<double>::infinity();
        const std::vector<double> edges{-endless, -750, 0, 709.8, 710, 1e300, endless, std::nan("")};
        for (int set = 0; set <= static_cast<int>(supportedSimdSet()); ++set) {
            const auto values = valuesOf("exp(k*x)", 1, x, static_cast<SimdSet>(set));
            for (std::size_t i = 0; i < x.size(); ++i)
                VERIFY_NEAR(values[0][i] / std::exp(x[i]), 1, 5e-16);
            const auto atEdges = valuesOf("exp(k*x)", 1, edges, static_cast<SimdSet>(set));
            for (std::size_t i = 0; i < edges.size(); ++i)
                QCOMPARE(atEdges[0][i], std::exp(edges[i]));
        }
    }

    void slopesStayFiniteAtTheEdges()
    {
        for (const char* text : {"x^k", "sqrt(k*x)", "(k*x)^0.3", "if(x>0, k*ln(x), 0)", "if(x<1, 0, sqrt(x-k))"}) {
            const auto values = valuesOf(text, 2, {0});
            QVERIFY2(values[0][0] == 0 && values[1][0] == 0, text);
        }
        QVERIFY(std::isnan(valuesOf("x^k", 0.5, {-1})[0][0]));
    }

    void aBadFormulaIsQuotedWithItsPosition_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("message");
        QTest::newRow("juxtaposed") << "2x"
                                    << "has \"x\" at position 2";
        QTest::newRow("counts characters") << "τ*η $"
                                           << "has \"$\" at position 5";
        QTest::newRow("unclosed") << "exp(x"
                                  << "ends at position 6";
        QTest::newRow("function") << "1+foo(x)"
                                  << "\"foo\" at position 3, which is not a function";
        QTest::newRow("arguments") << "exp(x, 1)"
                                   << "takes 1 argument, not 2";
        QTest::newRow("equation") << "y = a*x"
                                  << "Leave out \"y =\"";
        QTest::newRow("decimal comma") << "1,5*x"
                                       << "decimal point";
        QTest::newRow("deep") << QString(70, '(') + "x" + QString(70, ')') << "limit of 64";
        QTest::newRow("long") << "x" + QString("+x").repeated(2100) << "limit is 4096";
    }

    void aBadFormulaIsQuotedWithItsPosition()
    {
        QFETCH(QString, text);
        QFETCH(QString, message);
        try {
            static_cast<void>(parseFormula(text.toStdString()));
            QFAIL("it was accepted");
        } catch (const FormulaError& error) {
            VERIFY_CONTAINS(error.what(), message.toStdString());
        }
    }
};

WARPFIT_TEST(FormulaTest);

} // namespace
} // namespace warpfit::test

#include "formula_test.moc"
