#pragma once

#include "core/base/fact.h"
#include "core/engine/progress.h"

#include "core/engine/sharing/peers.h"
#include <functional>

namespace warpfit {

/// Labels and values in two columns, on standard output.
void printFacts(const Facts& facts, std::string_view indent = "");
/// Aligned columns on standard output. Those that are empty below their heading are left out.
void printTable(const std::vector<std::vector<std::string>>& rows);

/// Calls `work` on another thread and passes on what it throws. Meanwhile its progress and warnings go to standard
/// error, and SIGINT, SIGTERM or the end of the run among `peers` asks it to stop.
void watch(const std::function<void(Progress&, const std::stop_token&)>& work, Peers* peers = nullptr);

/// Makes SIGINT and SIGTERM end the program with status 130 outside `watch`, and a full quota an error, not a signal.
void handleSignals();

constexpr int interruptedStatus = 130;

} // namespace warpfit
