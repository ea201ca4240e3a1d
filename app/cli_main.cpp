#include "app/command_line.h"
#include "app/console.h"
#include "core/base/system.h"
#include "core/job/file_trials.h"

#include <iostream>

int main(int argc, char** argv) // NOLINT(bugprone-exception-escape): only a slip in declaring the commands could
{
    warpfit::serveFileTrialsIfAsked(argc, argv);
    warpfit::fallBackOnArchiveFonts();
    warpfit::handleSignals();
    const warpfit::Ending ending = warpfit::runCommandLine(argc, argv);
    if (!ending.message.empty())
        std::cerr << ending.message << '\n';
    return ending.status;
}
