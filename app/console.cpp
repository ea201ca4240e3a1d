#include "app/console.h"

#include "core/base/c_library.h"
#include "core/base/text.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <future>
#include <iostream>
#include <span>

namespace warpfit {
namespace {

using namespace std::chrono_literals;

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else
std::atomic<bool> watching = false;
std::atomic<bool> interrupted = false;
// NOLINTEND(*-avoid-non-const-global-variables)

void onInterrupt(int /*signal*/)
{
    if (!watching)
        std::_Exit(interruptedStatus);
    interrupted = true;
}

/// In letters, not bytes.
std::size_t widthOf(std::string_view text)
{
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string padded(const std::string& text, std::size_t width)
{
    return text + std::string(width - std::min(width, widthOf(text)), ' ');
}

/// A bar that redraws itself on a terminal, and a line every few seconds elsewhere.
class ProgressPrinter {
public:
    void show(const ProgressState& state, bool isLast)
    {
        if (m_barShown)
            std::cerr << "\r\033[K";
        m_barShown = false;
        for (; m_warningsShown < state.warnings.size(); ++m_warningsShown)
            std::cerr << "warning: " << state.warnings[m_warningsShown] << '\n';
        if (isLast || state.stage.empty() || (!m_onTerminal && m_sinceLine.seconds() < 5))
            return;
        constexpr std::size_t barWidth = 20;
        const auto filled = static_cast<std::size_t>(state.fraction() * barWidth);
        const std::string bar = concat("[", std::string(filled, '#'), std::string(barWidth - filled, '.'), "] ");
        const std::string pace = state.paceText();
        std::cerr << concat(m_onTerminal ? bar : "", std::floor(100 * state.fraction()), "% ", state.stage,
                            pace.empty() ? "" : ": ", pace, m_onTerminal ? "" : "\n");
        m_barShown = m_onTerminal;
        m_sinceLine = {};
    }

private:
    bool m_onTerminal = errorsGoToTerminal();
    bool m_barShown = false;
    std::size_t m_warningsShown = 0;
    Stopwatch m_sinceLine;
};

} // namespace

void printFacts(const Facts& facts, std::string_view indent)
{
    std::size_t width = 0;
    for (const Fact& fact : facts)
        width = std::max(width, widthOf(fact.label) + 2);
    for (const Fact& fact : facts)
        std::cout << indent << padded(fact.label, width)
                  << join(split(fact.value, '\n'), concat("\n", indent, padded("", width))) << '\n';
}

void printTable(const std::vector<std::vector<std::string>>& rows)
{
    std::vector<std::size_t> widths(rows.front().size());
    for (const auto& row : std::span(rows).subspan(1)) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (!row[i].empty())
                widths[i] = std::max({widths[i], widthOf(row[i]) + 2, widthOf(rows.front()[i]) + 2});
        }
    }
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i)
            line += widths[i] > 0 ? padded(row[i], widths[i]) : "";
        std::cout << trimmed(line) << '\n';
    }
}

void watch(const std::function<void(Progress&, const std::stop_token&)>& work, Peers* peers)
{
    Progress progress;
    const std::stop_source stop;
    ProgressPrinter printer;
    watching = true;
    std::future<void> done = std::async(std::launch::async, [&] { work(progress, stop.get_token()); });
    std::optional<Stopwatch> sinceSignal;
    while (done.wait_for(50ms) == std::future_status::timeout) {
        printer.show(progress.state(), false);
        if (interrupted || (peers && peers->isOver()))
            stop.request_stop();
        if (interrupted && !sinceSignal)
            sinceSignal.emplace();
        // A step that cannot be cancelled, such as a read from a slow drive, must not keep us. No result is published
        // once a stop has been asked for.
        if (sinceSignal && sinceSignal->seconds() > 1.5)
            std::_Exit(interruptedStatus);
    }
    watching = false;
    printer.show(progress.state(), true);
    done.get();
}

void handleSignals()
{
    handleStopSignals(onInterrupt);
}

} // namespace warpfit
