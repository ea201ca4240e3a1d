#include "core/tables/time_text.h"

#include "core/base/text.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>

namespace warpfit::tables {
namespace {

/// Each `take` moves on only if it finds what it looks for. A regular expression takes ten times as long.
class TimeScanner {
public:
    explicit TimeScanner(std::string_view text) : m_rest(text) {}

    std::optional<TimeText> scan()
    {
        TimeText time{.date = attempt(&TimeScanner::takeDate)};
        if (time.date && m_rest.empty())
            return time;
        if (time.date && !take("t") && !take(", ") && !take(" ") && !take("_"))
            return std::nullopt;
        return takeClock(time) && m_rest.empty() ? std::optional(time) : std::nullopt;
    }

private:
    template <class Found>
    std::optional<Found> attempt(std::optional<Found> (TimeScanner::*step)())
    {
        const std::string_view before = m_rest;
        const std::optional<Found> found = (this->*step)();
        m_rest = found ? m_rest : before;
        return found;
    }

    /// `word` is in lower case.
    bool take(std::string_view word)
    {
        const auto lower = [](unsigned char letter) { return std::tolower(letter); };
        const bool found = std::ranges::equal(m_rest.substr(0, word.size()), word, {}, lower);
        m_rest.remove_prefix(found ? word.size() : 0);
        return found;
    }

    [[nodiscard]] std::size_t digitsAhead() const
    {
        return std::ranges::find_if(m_rest, [](char letter) { return letter < '0' || letter > '9'; }) - m_rest.begin();
    }

    std::optional<int> takeDigits(std::size_t fewest, std::size_t most)
    {
        const std::size_t count = std::min(digitsAhead(), most);
        if (count < fewest)
            return std::nullopt;
        int value = 0;
        for (const char digit : m_rest.substr(0, count))
            value = 10 * value + (digit - '0');
        m_rest.remove_prefix(count);
        return value;
    }

    std::optional<int> takeMonthName()
    {
        constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                         "may",       "june",     "july",     "august",
                                                         "september", "october",  "november", "december"};
        for (int month = 0; const std::string_view name : names) {
            if (++month; take(name.substr(0, 3))) {
                take(name.substr(3));
                return month;
            }
        }
        return std::nullopt;
    }

    std::optional<int> takeYear()
    {
        if (digitsAhead() == 4)
            return takeDigits(4, 4);
        const std::optional<int> year = takeDigits(2, 2);
        return year ? std::optional(*year + (*year < 69 ? 2000 : 1900)) : std::nullopt; // as strptime does
    }

    std::optional<DateText> takeDate()
    {
        if (std::optional<DateText> date = digitsAhead() == 0 ? std::nullopt : attempt(&TimeScanner::takeNumericDate))
            return date;
        std::optional<int> day = takeDigits(1, 2);
        static_cast<void>(day && (take("-") || take(" ")));
        const std::optional<int> month = takeMonthName();
        if (!month)
            return std::nullopt;
        static_cast<void>(take("-") || take(" "));
        if (!day) {
            day = takeDigits(1, 2);
            if (day && !take(", ") && !take(" "))
                return std::nullopt;
        }
        const std::optional<int> year = takeYear();
        return day && year ? valid({*year, {*day, *month}, true}) : std::nullopt;
    }

    std::optional<DateText> takeNumericDate()
    {
        const bool isYearFirst = digitsAhead() == 4;
        const std::optional<int> first = takeDigits(1, isYearFirst ? 4 : 2);
        const std::string_view mark = m_rest.substr(0, 1);
        if ((mark != "/" && mark != "-" && mark != ".") || !take(mark))
            return std::nullopt;
        const std::optional<int> second = takeDigits(1, 2);
        if (!second || !take(mark) || (mark == "-" && !isYearFirst && digitsAhead() != 4))
            return std::nullopt;
        const bool hasShortYear = !isYearFirst && digitsAhead() == 2;
        const std::optional<int> third = isYearFirst ? takeDigits(1, 2) : takeYear();
        if (!third)
            return std::nullopt;
        if (isYearFirst)
            return valid({*first, {*second, *third}, false, true});
        return valid({*third,
                      {*first, *second},
                      mark == "." || *first > 12,
                      mark != "." && *second > 12,
                      mark != ".",
                      hasShortYear});
    }

    static std::optional<DateText> valid(const DateText& date)
    {
        return date.days(true) ? std::optional(date) : std::nullopt;
    }

    /// pandas writes "2 days 03:00:00", and .NET "2.03:00:00".
    std::optional<int> takeWholeDays()
    {
        const std::optional<int> days = takeDigits(1, 5);
        const bool found = days && (take(" days, ") || take(" day, ") || take(" days ") || take("."));
        return found ? days : std::nullopt;
    }

    std::optional<double> takeFraction()
    {
        if (!take(".") && !take(","))
            return std::nullopt;
        const std::string_view digits = m_rest.substr(0, digitsAhead());
        m_rest.remove_prefix(digits.size());
        return parseNumber(concat(".", digits));
    }

    /// In seconds east of Greenwich.
    std::optional<int> takeZone()
    {
        take(" ");
        // Only differences matter, so it does no harm that a name such as CST serves in several countries.
        constexpr std::array<std::pair<std::string_view, int>, 20> hoursOfZones{
            {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"bst", 1},  {"wet", 0},  {"west", 1}, {"cet", 1},
             {"cest", 2}, {"eet", 2},  {"eest", 3}, {"est", -5}, {"edt", -4}, {"cst", -6}, {"cdt", -5},
             {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}, {"jst", 9},  {"kst", 9}}};
        for (const auto& [name, hours] : hoursOfZones) {
            if (take(name))
                return 3600 * hours;
        }
        const int sign = take("-") ? -1 : static_cast<int>(take("+"));
        const std::optional<int> hours = takeDigits(2, 2);
        take(":");
        return sign != 0 && hours ? std::optional(sign * 60 * (60 * *hours + takeDigits(2, 2).value_or(0)))
                                  : std::nullopt;
    }

    /// The hours that AM or PM adds to a clock that shows 12 as 0.
    std::optional<int> takeHalfOfDay()
    {
        static_cast<void>(take(" ") || take("\u202F"));
        if (take("am") || take("a.m."))
            return 0;
        return take("pm") || take("p.m.") ? std::optional(12) : std::nullopt;
    }

    bool takeClock(TimeText& time)
    {
        while (take(" ")) {
        }
        const double sign = !time.date && take("-") ? -1 : 1;
        const std::optional<int> days = time.date ? std::nullopt : attempt(&TimeScanner::takeWholeDays);
        std::optional<int> first = takeDigits(1, 6);
        const std::optional<int> second = first && take(":") ? takeDigits(2, 2) : std::nullopt;
        const bool hasThird = second && take(":");
        const std::optional<int> third = hasThird ? takeDigits(2, 2) : 0;
        if (!second || !third || *second > 59 || *third > 60 || (days && !hasThird))
            return false;
        const std::optional<double> fraction = attempt(&TimeScanner::takeFraction);
        const std::optional<int> half = *first <= 12 ? attempt(&TimeScanner::takeHalfOfDay) : std::nullopt;
        if (half)
            first = *first % 12 + *half;
        const bool startsWithHours = hasThird || half || time.date;
        const double unit = startsWithHours ? 60 : 1;
        time.hasClock = true;
        time.isShort = !startsWithHours && !fraction;
        time.seconds =
            sign * (86400.0 * days.value_or(0) + unit * (60.0 * *first + *second) + *third + fraction.value_or(0));
        if (time.date)
            time.seconds -= attempt(&TimeScanner::takeZone).value_or(0);
        return true;
    }

    std::string_view m_rest;
};

std::string padded(std::int64_t number, std::size_t digits)
{
    const std::string text = std::to_string(number);
    return std::string(digits - std::min(digits, text.size()), '0') + text;
}

std::string clockText(std::int64_t microseconds)
{
    const std::int64_t seconds = microseconds / 1'000'000;
    std::string text =
        concat(padded(seconds / 3600, 2), ":", padded(seconds / 60 % 60, 2), ":", padded(seconds % 60, 2));
    if (microseconds % 1'000'000 != 0) {
        text += "." + padded(microseconds % 1'000'000, 6);
        text.erase(text.find_last_not_of('0') + 1);
    }
    return text;
}

} // namespace

std::optional<int> DateText::days(bool dayFirst) const
{
    using namespace std::chrono;
    const int dayAt = isDayFirst || (dayFirst && !isMonthFirst) ? 0 : 1;
    const year_month_day date{std::chrono::year(year), month(parts[1 - dayAt]), day(parts[dayAt])};
    return date.ok() ? std::optional(static_cast<int>(sys_days(date).time_since_epoch().count())) : std::nullopt;
}

std::optional<TimeText> parseTime(std::string_view text)
{
    const bool mayBeTime = text.size() >= 4 && text.size() < 48 &&
                           std::ranges::count_if(text, [](char letter) { return letter >= '0' && letter <= '9'; }) >= 3;
    return mayBeTime ? TimeScanner(text).scan() : std::nullopt;
}

std::string spreadsheetTime(double days, bool countsFrom1904)
{
    constexpr double lastDay = 2'958'465; // 31 December 9999
    if (std::isnan(days) || days <= -366 || days > lastDay)
        return "#NUM!";
    if (days < 366)
        return concat(days < 0 ? "-" : "", clockText(std::llround(std::abs(days) * 86'400e6)));
    // A date's 15 digits hold its time to a hundredth of a millisecond.
    const std::int64_t milliseconds = std::llround(days * 86'400e3);
    const int dayOf1970 = countsFrom1904 ? 24'107 : 25'569;
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(milliseconds / 86'400'000 - dayOf1970))};
    const std::int64_t clock = milliseconds % 86'400'000;
    return concat(static_cast<int>(date.year()), "-", padded(static_cast<unsigned>(date.month()), 2), "-",
                  padded(static_cast<unsigned>(date.day()), 2), clock == 0 ? "" : " " + clockText(1000 * clock));
}

} // namespace warpfit::tables
