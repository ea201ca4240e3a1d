#include "tests/ui/window_driver.h"

#include "ui/common/background_task.h"
#include "ui/common/theme.h"
#include "ui/curves/fit_page.h"
#include "ui/curves/transform_page.h"
#include "ui/localize/localize_page.h"
#include "ui/power/power_page.h"
#include "ui/xpcs/xpcs_page.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QTreeWidget>

namespace warpfit::test {

WindowDriver::WindowDriver(Workbench workbench, const std::filesystem::path& recoveryFolder)
    : space(std::move(workbench)),
      window({space.workbench,
              {ui::localizePage(), ui::powerPage(), ui::curveFitPage(), ui::transformPage(), ui::xpcsPage()},
              space.path("results"),
              recoveryFolder.empty() ? space.path("recovery") : recoveryFolder})
{
    window.show();
    window.activateWindow();
    waitFor("the window", [this] { return QTest::qWaitForWindowExposed(&window); });
}

void WindowDriver::waitFor(const QString& what, const std::function<bool()>& holds)
{
    if (!QTest::qWaitFor(holds, 120'000))
        throw std::runtime_error("waited in vain for " + what.toStdString());
}

void WindowDriver::click(const QString& button)
{
    auto& found = find<QAbstractButton>(button);
    waitFor(button + " to be enabled", [&] { return found.isEnabled(); });
    QTest::mouseClick(&found, Qt::LeftButton);
}

void WindowDriver::trigger(const QString& action)
{
    auto* found = window.findChild<QAction*>(action);
    waitFor(action + " to be enabled", [&] { return found->isEnabled(); });
    found->trigger();
}

void WindowDriver::type(const QString& key, const QString& text)
{
    auto& field = find<QLineEdit>(key);
    field.selectAll();
    QTest::keyClicks(&field, text);
    QTest::keyClick(&field, Qt::Key_Return);
}

void WindowDriver::choose(const QString& box, const QString& text)
{
    auto& found = find<QComboBox>(box);
    const auto place = [&] { return found.findText(text) >= 0 ? found.findText(text) : found.findData(text); };
    waitFor(text + " among the choices", [&] { return place() >= 0; });
    found.setCurrentIndex(place());
    Q_EMIT found.activated(found.currentIndex());
}

void WindowDriver::waitForText(const char* text) const
{
    waitFor(text, [&] { return visibleText().find(text) != std::string::npos; });
}

void WindowDriver::showPage(const QString& title)
{
    auto& sidebar = find<QTreeWidget>("sidebar");
    const QRect entry = sidebar.visualItemRect(sidebar.findItems(title, Qt::MatchRecursive).at(0));
    QTest::mouseClick(sidebar.viewport(), Qt::LeftButton, {}, entry.center());
}

void WindowDriver::showTab(const QString& title)
{
    for (QTabWidget* tabs : window.findChildren<QTabWidget*>()) {
        for (int i = 0; i < tabs->count(); ++i) {
            if (tabs->isVisible() && tabs->tabText(i) == title)
                tabs->setCurrentIndex(i);
        }
    }
}

void WindowDriver::answerFileDialog(const std::string& name)
{
    auto& dialog = find<QFileDialog>();
    dialog.findChild<QLineEdit*>("fileNameEdit")->setText(space.path(name).c_str());
    static_cast<QDialog&>(dialog).accept();
}

void WindowDriver::saveAs(const std::string& name)
{
    answerFileDialog(name);
    waitFor(name.c_str(), [&] { return std::filesystem::exists(space.path(name)); });
}

QString WindowDriver::waitForTask(int row, const QString& state)
{
    const auto& queue = find<QTreeWidget>("queue");
    waitFor("a task to be " + state,
            [&] { return queue.topLevelItemCount() > row && queue.topLevelItem(row)->text(1) == state; });
    return queue.topLevelItem(row)->text(4);
}

std::string WindowDriver::visibleText() const
{
    std::string text;
    for (const QLabel* label : window.findChildren<QLabel*>())
        text += label->isVisible() ? label->text().toStdString() + '\n' : "";
    return text;
}

void WindowDriver::settle()
{
    // A layout may start a preview, whose result is laid out and drawn in turn.
    for (int round = 0; round < 4; ++round) {
        QCoreApplication::sendPostedEvents();
        QCoreApplication::processEvents();
        ui::BackgroundTask::waitForAll();
    }
}

void WindowDriver::photograph(const QString& name)
{
    if (const QString folder = qEnvironmentVariable("WARPFIT_SCREENSHOTS"); !folder.isEmpty()) {
        settle();
        for (const bool isDark : {true, false}) {
            ui::applyTheme(isDark ? "dark" : "light", {});
            settle();
            QWidget* shown = &window;
            for (QDialog* dialog : window.findChildren<QDialog*>())
                shown = dialog->isVisible() ? dialog : shown;
            shown->grab().save(folder + '/' + name + (isDark ? "_dark.png" : ".png"));
        }
    }
}

} // namespace warpfit::test
