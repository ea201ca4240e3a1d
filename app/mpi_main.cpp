#include "app/console.h"
#include "app/mpi_peers.h"
#include "core/base/errors.h"
#include "core/job/file_trials.h"

#include <iostream>

int main(int argc, char** argv) // NOLINT(bugprone-exception-escape): only a slip in declaring the commands could
{
    warpfit::serveFileTrialsIfAsked(argc, argv);
    std::optional<warpfit::MpiPeers> peers;
    try {
        peers.emplace(argc, argv);
    } catch (const warpfit::DeviceError& error) {
        std::cerr << error.what() << '\n';
        return 3;
    }
    warpfit::handleSignals();
    if (!peers->rankInfo().isFirst()) { // the first speaks for all
        std::cout.setstate(std::ios::badbit);
        std::cerr.setstate(std::ios::badbit);
    }
    const warpfit::Ending ending = peers->conclude(warpfit::runCommandLine(argc, argv, &*peers));
    std::cout.flush();
    if (!ending.message.empty())
        std::cerr << ending.message << '\n';
    return ending.status;
}
