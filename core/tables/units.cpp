#include "core/tables/units.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

namespace warpfit::tables {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// A factor and a power of ten are kept apart, so that mPa·s to cP is exactly 1.
struct Unit {
    std::array<int, 6> powers{}; ///< of kg, m, s, K, A, mol
    int decade = 0;
    double factor = 1;
    int angles = 0;
    int cycles = 0;
    double zero = 0; ///< in kelvin, for a temperature scale

    void multiply(const Unit& other, int exponent)
    {
        for (std::size_t i = 0; i < powers.size(); ++i)
            powers[i] += exponent * other.powers[i];
        decade += exponent * other.decade;
        factor *= std::pow(other.factor, exponent);
        angles += exponent * other.angles;
        cycles += exponent * other.cycles;
    }
};

using Units = std::map<std::string, Unit, std::less<>>;

const Units& prefixable()
{
    static const Units units{{"g", {{1}, -3}},
                             {"m", {{0, 1}}},
                             {"s", {{0, 0, 1}}},
                             {"K", {{0, 0, 0, 1}}},
                             {"A", {{0, 0, 0, 0, 1}}},
                             {"mol", {{0, 0, 0, 0, 0, 1}}},
                             {"N", {{1, 1, -2}}},
                             {"Pa", {{1, -1, -2}}},
                             {"bar", {{1, -1, -2}, 5}},
                             {"J", {{1, 2, -2}}},
                             {"W", {{1, 2, -3}}},
                             {"V", {{1, 2, -3, 0, -1}}},
                             {"Pas", {{1, -1, -1}}},
                             {"P", {{1, -1, -1}, -1}},
                             {"St", {{0, 2, -1}, -4}},
                             {"Nm", {{1, 2, -2}}},
                             {"L", {{0, 3}, -3}},
                             {"l", {{0, 3}, -3}},
                             {"Ω", {{1, 2, -3, 0, -2}}},
                             {"rad", {.angles = 1}},
                             {"Hz", {.powers = {0, 0, -1}, .cycles = 1}},
                             {"M", {{0, -3, 0, 0, 0, 1}, 3}},
                             {"eV", {{1, 2, -2}, -19, 1.602176634}}};
    return units;
}

const Units& others()
{
    constexpr Unit celsius{.powers = {0, 0, 0, 1}, .zero = 273.15};
    constexpr Unit degree{.factor = turn / 360, .angles = 1};
    static const Units units{{"1", {}},
                             {"-", {}},
                             {"%", {{}, -2}},
                             {"ppm", {{}, -6}},
                             {"sec", {{0, 0, 1}}},
                             {"min", {{0, 0, 1}, 0, 60}},
                             {"hr", {{0, 0, 1}, 0, 3600}},
                             {"atm", {{1, -1, -2}, 0, 101325}},
                             {"Torr", {{1, -1, -2}, 0, 101325.0 / 760}},
                             {"mmHg", {{1, -1, -2}, 0, 133.322387415}},
                             {"psi", {{1, -1, -2}, 0, 6894.757293168}},
                             {"cPs", {{1, -1, -1}, -3}},
                             {"h", {{0, 0, 1}, 0, 3600}},
                             {"d", {{0, 0, 1}, 0, 86400}},
                             {"Å", {{0, 1}, -10}},
                             {"dyn", {{1, 1, -2}, -5}},
                             {"cps", {{1, -1, -1}, -3}},
                             {"rpm", {.powers = {0, 0, -1}, .factor = 1.0 / 60, .cycles = 1}},
                             {"°", degree},
                             {"deg", degree},
                             {"°C", celsius},
                             {"℃", celsius},
                             {"C", celsius},
                             {"°F", {.powers = {0, 0, 0, 1}, .factor = 5.0 / 9, .zero = 459.67 * 5 / 9}}};
    return units;
}

std::optional<Unit> symbolUnit(std::string_view symbol)
{
    if (const auto found = others().find(symbol); found != others().end())
        return found->second;
    static const std::map<std::string_view, int> prefixes{{"", 0},   {"f", -15}, {"p", -12}, {"n", -9}, {"u", -6},
                                                          {"µ", -6}, {"μ", -6},  {"m", -3},  {"c", -2}, {"d", -1},
                                                          {"h", 2},  {"k", 3},   {"M", 6},   {"G", 9},  {"T", 12}};
    for (const auto& [prefix, decade] : prefixes) {
        const auto found =
            symbol.starts_with(prefix) ? prefixable().find(symbol.substr(prefix.size())) : prefixable().end();
        if (found != prefixable().end()) {
            Unit unit = found->second;
            unit.decade += decade;
            return unit;
        }
    }
    return std::nullopt;
}

/// A unit in words, in any case, as headers and JCAMP-DX files have them.
std::optional<Unit> namedUnit(std::string name)
{
    static const std::map<std::string_view, std::string_view> symbols{
        {"second", "s"},     {"sec", "s"},         {"millisecond", "ms"}, {"msec", "ms"}, {"minute", "min"},
        {"min", "min"},      {"hour", "h"},        {"hr", "h"},           {"day", "d"},   {"nanometer", "nm"},
        {"nanometre", "nm"}, {"micrometer", "µm"}, {"micrometre", "µm"},  {"hz", "Hz"},   {"ppm", "ppm"}};
    name = lowerCase(name);
    if (name.ends_with('s'))
        name.pop_back();
    const auto found = symbols.find(name);
    return found == symbols.end() ? std::nullopt : symbolUnit(found->second);
}

/// Symbols with powers, joined by a dot, a star or a space. All that follows a slash divides.
std::optional<Unit> parseUnit(std::string_view written)
{
    std::string text(trimmed(written));
    static const std::array<std::pair<RE2, const char*>, 5> spellings{
        {{"^1/CM$", "1/cm"}, {"[⁻−]", "-"}, {"¹", "1"}, {"²", "2"}, {"³", "3"}}};
    for (const auto& [raised, plain] : spellings)
        RE2::GlobalReplace(&text, raised, plain);
    static const RE2 degrees(R"((?:[Dd]eg(?:rees?)?\.?|[°º˚o])\s*([CF])\b)");
    RE2::GlobalReplace(&text, degrees, "°\\1");
    if (const std::optional<Unit> alone = symbolUnit(text))
        return alone;
    if (const std::optional<Unit> spelledOut = namedUnit(text))
        return spelledOut;
    static const RE2 factor(R"([\s.*·⋅∙(]*(/?)[\s(]*(1|[\pL%°]+)(?:\^?\(?(-?\d))?[\s)]*(?:-\b)?)");
    Unit unit;
    int sign = 1;
    re2::StringPiece rest(text);
    for (std::string slash, symbol, exponent; RE2::Consume(&rest, factor, &slash, &symbol, &exponent);) {
        const std::optional<Unit> part = symbolUnit(symbol);
        if (!part)
            return std::nullopt;
        sign = slash.empty() ? sign : -1;
        unit.multiply(*part, sign * static_cast<int>(parseInteger(exponent).value_or(1)));
    }
    return rest.empty() && !text.empty() ? std::optional(unit) : std::nullopt;
}

} // namespace

std::optional<Conversion> conversion(std::string_view from, std::string_view to)
{
    if (from == to)
        return Conversion{};
    const std::optional<Unit> source = parseUnit(from);
    const std::optional<Unit> target = parseUnit(to);
    if (!source || !target || source->powers != target->powers)
        return std::nullopt;
    Unit ratio = *source;
    ratio.multiply(*target, -1);
    if (ratio.angles != 0 && source->powers[3] != 0) // "deg K" is no angle
        return std::nullopt;
    const double turns = ratio.cycles == -ratio.angles ? std::pow(turn, ratio.cycles) : 1;
    return Conversion{ratio.factor * turns * std::pow(10.0, ratio.decade),
                      (source->zero - target->zero) / (target->factor * std::pow(10.0, target->decade))};
}

bool isKnownUnit(std::string_view text)
{
    return text.size() < 40 && parseUnit(text).has_value();
}

} // namespace warpfit::tables
