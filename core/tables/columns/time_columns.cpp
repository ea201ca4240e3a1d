#include "core/tables/columns/time_columns.h"

#include "core/tables/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace warpfit::tables {
namespace {

constexpr double secondsInDay = 86400;

using Times = std::vector<std::pair<std::uint32_t, TimeText>>;

bool hasDate(const Times::value_type& one)
{
    return one.second.date.has_value();
}

/// What a header such as "Time (mm:ss)", "t (h)" or "Date (dd/mm/yyyy)" says.
TimeFormat formatOfHeader(const DataColumn& column)
{
    static const RE2 dayFirst(R"((?i)\bdd?[/-]mm?[/-]yy)");
    static const RE2 monthFirst(R"((?i)\bmm?[/-]dd?[/-]yy)");
    static const RE2 hoursFirst(R"((?i)\b(hh?|hrs?|hours?):(mm?|mins?)\b($|[^:]))");
    static const RE2 minutesFirst(R"((?i)(^|[^:])\b(mm?|mins?):(ss?|secs?)\b)");
    const std::string header = column.header + " " + column.unit;
    const auto either = [&header](const RE2& yes, const RE2& no) {
        const bool isYes = RE2::PartialMatch(header, yes);
        return isYes || RE2::PartialMatch(header, no) ? std::optional(isYes) : std::nullopt;
    };
    TimeFormat format{either(dayFirst, monthFirst), either(hoursFirst, minutesFirst)};
    if (const auto toSeconds = conversion(column.unit, "s"); toSeconds && !format.isHoursFirst)
        format.isHoursFirst = toSeconds->factor >= 3600;
    return format;
}

/// Whether the table's dates, such as 13/04/2024, show that the day comes first.
std::optional<bool> dayOrderOf(const FoundTable& found)
{
    for (const Spelling& spelling : found.spellings) {
        for (const auto& [row, time] : spelling.times) {
            if (time.date && time.date->isLocal && time.date->isDayFirst != time.date->isMonthFirst)
                return time.date->isDayFirst;
        }
    }
    return std::nullopt;
}

/// Dates count from the midnight before the first.
Numbers secondsOf(const Times& times, bool isDayFirst, bool isHoursFirst)
{
    const auto dayOf = [isDayFirst](const TimeText& time) {
        return time.date ? time.date->days(isDayFirst).value() : 0;
    };
    const int firstDay = dayOf(times.front().second);
    Numbers seconds;
    seconds.reserve(times.size());
    for (const auto& [row, time] : times)
        seconds.push_back(secondsInDay * (dayOf(time) - firstDay) +
                          (time.isShort && isHoursFirst ? 60 : 1) * time.seconds);
    return seconds;
}

std::size_t stepsBack(const Numbers& seconds)
{
    std::size_t count = 0;
    for (std::size_t i = 1; i < seconds.size(); ++i)
        count += seconds[i] < seconds[i - 1] ? 1 : 0;
    return count;
}

/// A clock that goes from 23:59 to 0:00 has passed midnight. A timer that starts again is told from it by going back no
/// further than where it began. One that began near 0:00 must also keep its pace across midnight.
void passMidnights(Numbers& seconds, const std::vector<std::size_t>& series)
{
    const double first = seconds[series.front()];
    double longestGap = first < 3600 ? 3600 : secondsInDay / 2;
    double before = first;
    double days = 0;
    for (const std::size_t i : series) {
        const double value = seconds[i];
        if ((value < first || days > 0) && value < before && value + secondsInDay - before <= longestGap)
            ++days;
        longestGap = std::max(longestGap, 2 * (value - before));
        before = value;
        seconds[i] += days * secondsInDay;
    }
}

/// The times of each sample, by their indices. One sample's clock says nothing of another's.
std::vector<std::vector<std::size_t>> seriesOf(const FoundTable& found, const Times& times)
{
    std::vector<const DataColumn*> labels;
    for (std::size_t i = 0; i < found.spellings.size(); ++i) {
        if (found.spellings[i].holdsLabels)
            labels.push_back(&found.table.columns[i]);
    }
    std::vector<std::vector<std::size_t>> series;
    std::unordered_map<std::string, std::size_t> numbers;
    for (std::size_t i = 0; i < times.size(); ++i) {
        std::string label;
        for (const DataColumn* column : labels)
            label += found.table.written(times[i].first, *column) + '\n';
        const std::size_t number = numbers.try_emplace(label, series.size()).first->second;
        series.resize(numbers.size());
        series[number].push_back(i);
    }
    return series;
}

class TimeColumn {
public:
    TimeColumn(FoundTable& found, std::size_t index, TimeFormat given, std::optional<bool> dayOrderOfTable)
        : m_found(found), m_index(index), m_times(found.spellings[index].times)
    {
        const TimeFormat header = formatOfHeader(found.table.columns[index]);
        m_isDayFirst = given.isDayFirst ? given.isDayFirst : (header.isDayFirst ? header.isDayFirst : dayOrderOfTable);
        m_isHoursFirst = given.isHoursFirst ? given.isHoursFirst : header.isHoursFirst;
    }

    void settle()
    {
        DataColumn& column = m_found.table.columns[m_index];
        const Tally& bare = m_found.spellings[m_index].bareNumbers;
        if (bare.count >= m_times.size()) {
            m_found.blame(m_index, m_times.front().first, "is a time or a date, but the column holds numbers.");
            return;
        }
        if (bare.count > 0)
            m_found.blame(m_index, bare.firstRow, "is a bare number, but the column holds times.");
        const bool isDates = hasDate(m_times.front());
        if (const auto other = std::ranges::find(m_times, !isDates, hasDate); other != m_times.end())
            m_found.blame(m_index, other->first,
                          isDates ? "has no date, but the first does." : "has a date, but the first has none.");

        const Numbers seconds = isDates ? secondsOfDates() : secondsOfClocks();
        const std::optional<Conversion> toSeconds = conversion(column.unit, "s");
        if (!toSeconds)
            column.unit = "s";
        column.holdsTimes = true;
        for (std::size_t i = 0; i < m_times.size(); ++i)
            column.values[m_times[i].first] = seconds[i] / toSeconds.value_or(Conversion()).factor;
    }

private:
    [[nodiscard]] Numbers secondsOfClocks()
    {
        const auto isShort = [](const auto& one) { return one.second.isShort; };
        if (!m_isHoursFirst && std::ranges::all_of(m_times, isShort)) {
            m_found.blame(m_index, m_times.front().first,
                          "is ambiguous: it may be hours and minutes, or minutes and seconds. Set read.time_format to "
                          "h:mm or m:ss.",
                          "read.time_format");
        }
        Numbers seconds = secondsOf(m_times, true, m_isHoursFirst.value_or(false));
        // Beside times such as 1:00:00, the short ones are read so that time runs forward.
        if (!m_isHoursFirst && std::ranges::any_of(m_times, isShort)) {
            if (Numbers withHours = secondsOf(m_times, true, true); stepsBack(withHours) < stepsBack(seconds))
                seconds = std::move(withHours);
        }
        if (std::ranges::min(seconds) >= 0 && std::ranges::max(seconds) < secondsInDay)
            countDays(seconds);
        return seconds;
    }

    /// The times of a column beside this one, if it has them in the same rows.
    [[nodiscard]] const Times* timesBeside(bool (*isWanted)(const TimeText&)) const
    {
        for (const std::size_t index : {m_index + 1, m_index - 1}) {
            if (index >= m_found.spellings.size())
                continue;
            const Times& times = m_found.spellings[index].times;
            if (std::ranges::equal(times, m_times, {}, &Times::value_type::first, &Times::value_type::first) &&
                std::ranges::all_of(times, isWanted, &Times::value_type::second))
                return &times;
        }
        return nullptr;
    }

    /// Adds the days that have passed, by a column of dates beside the clock's, or else by the clock itself.
    void countDays(Numbers& seconds)
    {
        const Times* dates = timesBeside([](const TimeText& time) { return time.date && !time.hasClock; });
        const Numbers days = dates ? secondsOf(*dates, m_isDayFirst.value_or(true), true) : Numbers();
        for (const std::vector<std::size_t>& series : seriesOf(m_found, m_times)) {
            if (!dates || days[series.front()] == days[series.back()]) {
                passMidnights(seconds, series);
                continue;
            }
            for (const std::size_t i : series)
                seconds[i] += days[i] - days[series.front()];
            if (!m_isDayFirst && !dates->front().second.date->isDayFirst && !dates->front().second.date->isMonthFirst)
                m_found.blame(
                    m_index, m_times.front().first,
                    "has dates beside it whose day or month may come first. Set read.time_format to dmy or mdy.",
                    "read.time_format");
        }
    }

    /// Whether dates such as 24/03/01 start with the year, as the header says or as a last number that alone changes
    /// suggests.
    [[nodiscard]] bool mayStartWithYear() const
    {
        static const RE2 yearFirst(R"((?i)\byy[/.-]mm)");
        const DataColumn& column = m_found.table.columns[m_index];
        const DateText first = m_times.front().second.date.value_or(DateText());
        const auto hasSameStart = [&first](const auto& one) {
            return one.second.date && one.second.date->parts[0] == first.parts[0];
        };
        const bool countsYears = first.parts[0] > 12 && first.parts[0] < 30 &&
                                 std::ranges::all_of(m_times, hasSameStart) &&
                                 m_times.back().second.date->year != first.year;
        return first.hasShortYear && (RE2::PartialMatch(column.header + " " + column.unit, yearFirst) || countsYears);
    }

    [[nodiscard]] Numbers secondsOfDates()
    {
        Numbers seconds = secondsOf(m_times, m_isDayFirst.value_or(true), true);
        if (mayStartWithYear())
            m_found.blame(m_index, m_times.front().first, "may start with its year. Write the years with four digits.");
        if (!m_isDayFirst && seconds != secondsOf(m_times, false, true)) {
            m_found.blame(m_index, m_times.front().first,
                          "is ambiguous: the day or the month may come first. Set read.time_format to dmy or mdy.",
                          "read.time_format");
        }
        const auto contrary = std::ranges::find_if(m_times, [this](const auto& one) {
            const std::optional<DateText>& date = one.second.date;
            return m_isDayFirst && date && date->isLocal && (*m_isDayFirst ? date->isMonthFirst : date->isDayFirst);
        });
        if (contrary != m_times.end()) {
            m_found.blame(m_index, contrary->first,
                          *m_isDayFirst
                              ? "is no date if the day comes first, as read.time_format or other dates say."
                              : "is no date if the month comes first, as read.time_format or other dates say.",
                          "read.time_format");
        }
        addClockBeside(seconds);
        const double first = seconds.front();
        for (double& value : seconds)
            value = std::round((value - first) * 1e9) / 1e9; // 0.3 − 0.1 is 0.2
        return seconds;
    }

    /// Loggers write the date in one column, and the time of day in another.
    void addClockBeside(Numbers& seconds) const
    {
        const Times* clocks =
            timesBeside([](const TimeText& time) { return (time.isShort ? 60 : 1) * time.seconds < secondsInDay; });
        if (!clocks || std::ranges::any_of(m_times, [](const auto& one) { return one.second.hasClock; }))
            return;
        for (std::size_t i = 0; i < seconds.size(); ++i)
            seconds[i] += ((*clocks)[i].second.isShort ? 60 : 1) * (*clocks)[i].second.seconds;
    }

    FoundTable& m_found;
    std::size_t m_index;
    const Times& m_times;
    std::optional<bool> m_isDayFirst;
    std::optional<bool> m_isHoursFirst;
};

} // namespace

void settleTimes(FoundTable& found, TimeFormat format)
{
    const std::optional<bool> dayOrder = dayOrderOf(found);
    for (std::size_t column = 0; column < found.spellings.size(); ++column) {
        if (!found.spellings[column].times.empty())
            TimeColumn(found, column, format, dayOrder).settle();
    }
}

} // namespace warpfit::tables
