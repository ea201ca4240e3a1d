#include "core/io/files/hdf5_trial.h"
#include "tests/support/testing.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    warpfit::h5::serveTrialsIfAsked(argc, argv);
    const QCoreApplication application(argc, argv);
    return warpfit::test::runTests();
}
