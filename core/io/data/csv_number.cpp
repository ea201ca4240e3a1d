#include "core/io/data/csv_number.h"

#include <dragonbox/dragonbox.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace warpfit {
namespace {

/// "0000" to "9999".
constexpr auto quartets = [] {
    std::array<std::array<char, 4>, 10'000> all{};
    for (int i = 0; i < 10'000; ++i) {
        for (int place = 3, rest = i; place >= 0; --place, rest /= 10)
            all[i][place] = static_cast<char>('0' + rest % 10);
    }
    return all;
}();

/// After the point, in a size of at least 0.001.
constexpr int maxPlaces = 19;

constexpr auto powersOfTen = [] {
    std::array<std::uint64_t, maxPlaces + 1> all{1};
    for (int i = 1; i <= maxPlaces; ++i)
        all[i] = 10 * all[i - 1];
    return all;
}();

/// Gives std::to_chars' text for a size from 0.001 to 1e15 that is not whole, but sooner.
[[gnu::flatten]] char* writeFraction(char* text, double size)
{
    const auto decimal = jkj::dragonbox::to_decimal(size, jkj::dragonbox::policy::sign::ignore);
    const int places = -decimal.exponent;
    const auto whole = static_cast<std::uint64_t>(static_cast<std::int64_t>(size));
    char* const point = std::to_chars(text, text + maxPlaces, whole).ptr;
    const std::uint64_t fraction =
        (decimal.significand - whole * powersOfTen[places]) * powersOfTen[maxPlaces - places];
    const auto writeEight = [](char* at, std::uint32_t digits) {
        std::memcpy(at, quartets[digits / 10'000].data(), 4);
        std::memcpy(at + 4, quartets[digits % 10'000].data(), 4);
    };
    std::memcpy(point, quartets[fraction / powersOfTen[16]].data(), 4);
    writeEight(point + 4, fraction / powersOfTen[8] % powersOfTen[8]);
    writeEight(point + 12, fraction % powersOfTen[8]);
    *point = '.';
    return point + 1 + places;
}

} // namespace

char* writeCsvNumber(char* text, double number)
{
    const double size = std::abs(number);
    if (size < 1e15) {
        if (const auto whole = static_cast<std::int64_t>(number); number == static_cast<double>(whole))
            return std::to_chars(text, text + csvNumberRoom, whole).ptr;
        if (size >= 0.001) {
            *text = '-';
            return writeFraction(text + (number < 0 ? 1 : 0), size);
        }
    }
    return std::isnan(number) ? text : std::to_chars(text, text + csvNumberRoom, number).ptr;
}

} // namespace warpfit
