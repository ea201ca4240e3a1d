#pragma once

// Times and dates as they are written. What 03/04/2024 or 1:30 means is left to their column.

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace warpfit::tables {

struct DateText {
    int year = 0;
    std::array<int, 2> parts{}; ///< the day and the month, in the order written
    bool isDayFirst = false;    ///< for certain, as in 13/04/2024, 3.4.2024 or 3 Apr 2024
    bool isMonthFirst = false;  ///< likewise
    bool isLocal = false;       ///< whether only its numbers tell the order
    bool hasShortYear = false;  ///< so that 24/03/01 could start with the year too

    /// From 1970. Nothing if there is no such day. `dayFirst` applies where the order is not certain.
    [[nodiscard]] std::optional<int> days(bool dayFirst) const;
};

struct TimeText {
    std::optional<DateText> date;
    bool hasClock = false;
    bool isShort = false; ///< like 1:30, where `seconds` reads it as minutes and seconds
    double seconds = 0;   ///< from midnight, in UTC if it names a zone
};

/// 0:04:22, 1:30, 2 days 03:00:00, 2024-03-01T12:00:00Z, 01.03.2024, 3/1/24 1:05 PM or 1 Mar 2024.
[[nodiscard]] std::optional<TimeText> parseTime(std::string_view text);

/// A spreadsheet's count of days as text that `parseTime` takes: a duration if it is under a year, or else a date.
[[nodiscard]] std::string spreadsheetTime(double days, bool countsFrom1904);

} // namespace warpfit::tables
