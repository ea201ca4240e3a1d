#include "core/job/file_trials.h"
#include "tests/support/testing.h"

#include <QApplication>

int main(int argc, char** argv)
{
    warpfit::serveFileTrialsIfAsked(argc, argv);
    if (!qEnvironmentVariableIsSet("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    QApplication application(argc, argv);

    return warpfit::test::runTests();
}
