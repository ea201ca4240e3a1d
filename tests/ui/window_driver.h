#pragma once

#include "tests/support/workspace.h"
#include "ui/shell/main_window.h"

#include <QTest>

namespace warpfit::test {

/// Works the real window as a user would. Whatever it waits for in vain throws, which fails the test.
class WindowDriver {
public:
    /// Autosaves go to its own workspace, unless a folder is given.
    explicit WindowDriver(Workbench workbench = testWorkbench(), const std::filesystem::path& recoveryFolder = {});

    /// The visible widget of this type and name, once there is one.
    template <class Widget>
    Widget& find(const QString& name = {})
    {
        Widget* found = nullptr;
        waitFor("a visible " + QString(Widget::staticMetaObject.className()) + ' ' + name, [&] {
            for (Widget* widget : window.findChildren<Widget*>(name))
                found = !found && widget->isVisible() ? widget : found;
            return found != nullptr;
        });
        return *found;
    }

    static void waitFor(const QString& what, const std::function<bool()>& holds);
    /// Lets the layouts, previews and replots that are under way finish.
    static void settle();
    /// These two wait until the button or action is enabled.
    void click(const QString& button);
    void trigger(const QString& action);
    void type(const QString& key, const QString& text);
    /// By the choice's words, or by its value in a job.
    void choose(const QString& box, const QString& text);
    void waitForText(const char* text) const;
    void showPage(const QString& title);
    void showTab(const QString& title);
    /// With this name in the workspace.
    void answerFileDialog(const std::string& name);
    /// The same, and waits for the file.
    void saveAs(const std::string& name);
    /// Waits until the queue's row is in this state, and returns its details.
    QString waitForTask(int row, const QString& state);
    /// The text of every visible label.
    [[nodiscard]] std::string visibleText() const;
    /// Saves a picture of the window in each theme in $WARPFIT_SCREENSHOTS, if that is set.
    void photograph(const QString& name);

    Workspace space;
    ui::MainWindow window;
};

} // namespace warpfit::test
