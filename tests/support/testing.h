#pragma once

#include <QTest>

#include <filesystem>
#include <functional>
#include <memory>

namespace warpfit::test {

/// Lists a test class under the name of its file.
bool enrol(const char* file, QObject* (*make)()) noexcept;

/// Runs the class that the first argument names, passing it the others, or all of *_test files. They see none of the
/// user's settings. Returns 77, which CTest shows as skipped, if nothing failed but something was skipped.
/// With --list it prints each class's test functions, one to a line.
int runTests();
void noteSkip();

/// The real files that tests read in place: $WARPFIT_TEST_DATA, or shared/data beside the checkout.
[[nodiscard]] std::filesystem::path dataFolder();

/// How many times the usual number of random cases to try: $WARPFIT_TEST_REPEATS, or 1.
[[nodiscard]] inline int repeats()
{
    return std::max(qEnvironmentVariableIntValue("WARPFIT_TEST_REPEATS"), 1);
}

/// What `work` throws; empty if nothing.
[[nodiscard]] std::string errorOf(const std::function<void()>& work);

} // namespace warpfit::test

#define WARPFIT_TEST(Class)                                                                                            \
    const bool Class##IsEnrolled =                                                                                     \
        ::warpfit::test::enrol(__FILE__, []() -> QObject* { return std::make_unique<Class>().release(); })

#define SKIP_VISIBLY(reason)                                                                                           \
    do {                                                                                                               \
        ::warpfit::test::noteSkip();                                                                                   \
        QSKIP(reason);                                                                                                 \
    } while (false)

#define NEED_DATA()                                                                                                    \
    if (!std::filesystem::exists(::warpfit::test::dataFolder()))                                                       \
    SKIP_VISIBLY("the reference data are not here; set WARPFIT_TEST_DATA")

#define VERIFY_NEAR(actual, expected, tolerance)                                                                       \
    do {                                                                                                               \
        const double actualValue = (actual);                                                                           \
        const double expectedValue = (expected);                                                                       \
        QVERIFY2(std::abs(actualValue - expectedValue) <= (tolerance),                                                 \
                 qPrintable(QString(#actual " is %1, not %2 ± %3")                                                     \
                                .arg(actualValue, 0, 'g', 9)                                                           \
                                .arg(expectedValue, 0, 'g', 9)                                                         \
                                .arg(tolerance)));                                                                     \
    } while (false)

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string wholeText{std::string_view(text)};                                                           \
        QVERIFY2(wholeText.find(part) != std::string::npos,                                                            \
                 std::string("no \"").append(part).append("\" in: ").append(wholeText).c_str());                       \
    } while (false)
