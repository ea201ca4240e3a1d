#include "tests/support/testing.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return warpfit::test::runTests();
}
