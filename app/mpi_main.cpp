#include "app/console.h"
#include "app/mpi_peers.h"

#include <iostream>

int main(int argc, char** argv) // NOLINT(bugprone-exception-escape): only a slip in declaring the commands could
{
    warpfit::MpiPeers peers(argc, argv);
    warpfit::handleSignals();
    if (!peers.seat().isFirst()) { // the first speaks for all
        std::cout.setstate(std::ios::badbit);
        std::cerr.setstate(std::ios::badbit);
    }
    const warpfit::Ending ending = peers.conclude(warpfit::runCommandLine(argc, argv, &peers));
    std::cout.flush();
    if (!ending.message.empty())
        std::cerr << ending.message << '\n';
    return ending.status;
}
