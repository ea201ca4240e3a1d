// Each kind of user, from their own file to an exported figure, on the real widgets.

#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QTreeWidget>
#include <QtWidgets>

namespace warpfit::test {
namespace {

/// The controls in sight that a screen reader could not name.
QString namelessControls(const QWidget& window)
{
    QStringList nameless;
    for (QWidget* widget : window.findChildren<QWidget*>()) {
        const QWidget* parent = widget->parentWidget();
        const bool isPart = qobject_cast<const QAbstractSpinBox*>(parent) || qobject_cast<QTabBar*>(widget) ||
                            qobject_cast<QScrollArea*>(widget) || qobject_cast<QTabWidget*>(widget);
        if (widget->isVisible() && !isPart && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
            QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
            nameless.push_back(QString("%1 %2").arg(widget->metaObject()->className(), widget->objectName()));
    }
    return nameless.join(", ");
}

void import(WindowDriver& user, const std::string& file)
{
    QMimeData dropped;
    dropped.setUrls({QUrl::fromLocalFile((dataFolder() / file).c_str())});
    QDragEnterEvent enter({600, 300}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    QDropEvent drop({600, 300}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    QApplication::sendEvent(&user.window, &enter);
    QApplication::sendEvent(&user.window, &drop);
    WindowDriver::waitFor("the import", [&] { return user.find<QPushButton>("create").isEnabled(); });
    if (file.ends_with(".hdf"))
        QVERIFY(
            !user.find<QTreeWidget>("datasets").findItems("avg_frame", Qt::MatchContains | Qt::MatchRecursive).empty());
    QCOMPARE(namelessControls(user.window), "");
    user.click("create");
}

void runAndExport(WindowDriver& user, const QString& name)
{
    QCOMPARE(namelessControls(user.window), "");
    user.trigger("run");
    user.waitForTask(0, "done");
    user.photograph(name);
    QCOMPARE(namelessControls(user.window), "");
    user.trigger("export");
    user.saveAs("figure.svg");
    VERIFY_CONTAINS(user.space.read("figure.svg"), "</text>");
    QVERIFY(user.space.read("figure.svg").size() < 5'000'000);
}

void selectRow(WindowDriver& user, int row)
{
    user.showTab("Table");
    user.find<QTableView>("table").selectRow(row);
}

class JourneysTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aMicroscopist()
    {
        NEED_DATA();
        WindowDriver user;
        import(user, "localize/paint.raw");
        user.type("camera.pixel_size_nm", "160");
        user.choose("psf.model", "sigma");
        runAndExport(user, "journey_spots");
        user.waitForText("31 spots");
        user.trigger("saveFigure");
        user.saveAs("figure.pdf");
        selectRow(user, 0);
        user.waitForText("Residual");
        user.photograph("journey_spots_row");
        QCOMPARE(namelessControls(user.window), "");
    }

    void aRheologist()
    {
        NEED_DATA();
        WindowDriver user;
        import(user, "curves/rheocompass_viscosity_curves.csv");
        user.type("range/0", "1");
        user.type("range/1", "100");
        runAndExport(user, "journey_curves");
        selectRow(user, 0);
        QTRY_VERIFY(user.find<ui::PlotWidget>("rowChart").chart().series.size() >= 2);
        user.photograph("journey_curves_row");
    }

    void aBeamlineScientist()
    {
        NEED_DATA();
        WindowDriver user;
        import(user, "xpcs/flow_aps_u.hdf");
        user.choose("model", "laminar_flow");
        user.choose("shear_form", "homodyne");
        user.type("gap", "2e6");
        user.type("frames/0", "5");
        user.type("frames/1", "68");
        runAndExport(user, "journey_maps");
        selectRow(user, 11);
        QTRY_COMPARE(user.find<ui::PlotWidget>("rowChart").chart().title, "phi 0°");
        user.photograph("journey_maps_row");
        user.showTab("Summary");
        user.waitForText("4916 ± 86");
    }

    void aStatistician()
    {
        WindowDriver user;
        QCOMPARE(namelessControls(user.window), "");
        user.click("new_power");
        user.click("design.n_total/vary");
        user.type("grid/0", "64, 128, 256");
        user.click("truth.effect/vary");
        user.type("grid/1", "0.3, 0.5");
        user.waitForText("for each of 6 conditions");
        runAndExport(user, "journey_power");
        VERIFY_NEAR(user.find<ui::PlotWidget>().chart().series.at(1).y.at(1), 0.8015, 0.015); // Cohen's 64 in each arm
    }

    void theOtherPagesNameTheirControlsToo()
    {
        WindowDriver user;
        for (const char* page : {"Devices", "Benchmark"}) {
            user.showPage(page);
            QCOMPARE(namelessControls(user.window), "");
        }
        for (const char* action : {"help", "preferences"}) {
            user.trigger(action);
            user.photograph(action);
            QCOMPARE(namelessControls(user.window), "");
            user.find<QDialog>().close();
        }
    }
};

WARPFIT_TEST(JourneysTest);

} // namespace
} // namespace warpfit::test

#include "journeys_test.moc"
