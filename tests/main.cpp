#include "core/job/file_trials.h"
#include "tests/support/testing.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    warpfit::serveFileTrialsIfAsked(argc, argv);
    const QCoreApplication application(argc, argv);
    return warpfit::test::runTests();
}
