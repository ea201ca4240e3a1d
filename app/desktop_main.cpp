#include "app/workbench.h"
#include "core/base/system.h"
#include "core/base/version.h"
#include "core/job/file_trials.h"
#include "ui/curves/fit_page.h"
#include "ui/curves/transform_page.h"
#include "ui/localize/localize_page.h"
#include "ui/power/power_page.h"
#include "ui/shell/main_window.h"
#include "ui/xpcs/xpcs_page.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QStandardPaths>

int main(int argc, char** argv)
{
    using namespace warpfit;
    serveFileTrialsIfAsked(argc, argv);
    fallBackOnArchiveFonts();
    QApplication application(argc, argv);
    QApplication::setOrganizationName("warpfit");
    QApplication::setApplicationName("warpfit");
    QApplication::setDesktopFileName("org.warpfit.Warpfit");
    QApplication::setApplicationVersion(QString::fromStdString(version()));

    QCommandLineParser parser;
    parser.setApplicationDescription(
        QApplication::translate("warpfit", "Fits and power analyses on the CPU and on NVIDIA GPUs."));
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("files", QApplication::translate("warpfit", "Data, jobs or results to open."),
                                 "[FILE...]");
    parser.process(application);

    const Workbench workbench = makeWorkbench();
    const std::filesystem::path documents =
        QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation).toStdString();
    ui::MainWindow window(
        {workbench,
         {ui::localizePage(), ui::powerPage(), ui::curveFitPage(), ui::transformPage(), ui::xpcsPage()},
         documents / "Warpfit",
         (QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery").toStdString()});
    window.show();
    window.open(parser.positionalArguments());
    return QApplication::exec();
}
