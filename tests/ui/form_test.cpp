// The form's editors: no value of a job needs YAML.

#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"
#include "ui/shell/job_editor.h"

#include <QtWidgets>
#include <qcustomplot.h>

namespace warpfit::test {
namespace {

/// What the form shows that is YAML: a brace, a bracket, null or a dotted key; or that it leaves to the YAML tab.
QString yamlInForm(WindowDriver& user)
{
    QStringList texts;
    for (const QWidget* widget : user.find<ui::JobEditor>().findChildren<QWidget*>()) {
        if (!widget->isVisible())
            continue;
        if (const auto* box = qobject_cast<const QComboBox*>(widget)) {
            for (int i = 0; i < box->count(); ++i)
                texts << box->itemText(i);
        } else if (const auto* line = qobject_cast<const QLineEdit*>(widget); line && line->objectName() != "input") {
            texts << line->text() << line->placeholderText();
        } else if (const auto* label = qobject_cast<const QLabel*>(widget)) {
            texts << label->text();
        }
    }
    return texts
        .filter(QRegularExpression(
            R"([][{}]|\bnull\b|YAML|\b(design|truth|priors|decision|camera|psf|data|units)\.(?!h5|yaml)[a-z])"))
        .join(" | ");
}

void openTyped(WindowDriver& user, const std::string& yaml)
{
    user.space.write("job.yaml", yaml);
    user.window.open({user.space.path("job.yaml").c_str()});
}

Node jobOf(WindowDriver& user)
{
    return parseYaml(user.window.findChildren<QPlainTextEdit*>("yaml").back()->toPlainText().toStdString(), "the tab");
}

QString valueAt(WindowDriver& user, const char* key)
{
    const Node job = jobOf(user);
    return job.find(key) ? QString::fromStdString(inlineYaml(*job.find(key))) : "";
}

class FormTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noExampleOrStarterShowsYaml()
    {
        QStringList buttons{"new_power"};
        for (const Example& example : testWorkbench().examples())
            buttons << QString::fromStdString(example.name);
        for (const QString& button : buttons) {
            WindowDriver user;
            user.find<QAbstractButton>(button).click();
            user.find<ui::JobEditor>();
            user.find<QCheckBox>("advanced").setChecked(true);
            user.find<QLineEdit>("seed");
            QVERIFY2(yamlInForm(user).isEmpty(), qPrintable(button + ": " + yamlInForm(user)));
            user.find<QCheckBox>("advanced").setChecked(false);
            user.photograph("form_" + button);
        }
    }

    void aSequentialDesignIsMadeWithoutYaml()
    {
        WindowDriver user;
        openTyped(user, "analysis: power # ours\nmodel: survival\ndesign: {n_total: 400}\n");
        user.choose("truth.effect/rivals", "Hazard ratio");
        user.type("truth.hazard_ratio", "0.7");
        user.type("truth.control_median", "12");
        user.type("design.accrual.rate", "20");
        user.type("design.follow_up", "24");
        user.choose("design.looks.fractions/rivals", "Looks at events");
        user.type("design.looks.events", "100 to 300 by 100");
        user.choose("decision.efficacy.probability/way", "O'Brien-Fleming");
        user.type("decision.efficacy.probability/alpha", "0.02");
        user.choose("priors.effect/family", "Normal");
        user.type("priors.effect/mean", "0");
        user.type("priors.effect/sd", "3");
        QCOMPARE(valueAt(user, "truth"), "{hazard_ratio: 0.7, control_median: 12}");
        QCOMPARE(valueAt(user, "design.looks"), "{events: [100, 200, 300]}");
        QCOMPARE(valueAt(user, "decision.efficacy.probability"), "{type: obf, alpha: 0.02}");
        QCOMPARE(jobOf(user).find("priors.effect")->text, "normal(0, 3)");
        user.photograph("form_sequential");

        user.choose("decision.efficacy.probability/way", "By look");
        for (int look = 0; look < 3; ++look)
            user.click("decision.efficacy.probability/add");
        user.type("decision.efficacy.probability/2", "0.975");
        QCOMPARE(valueAt(user, "decision.efficacy.probability"), "[null, null, 0.975]");
        user.trigger("run");
        user.waitForTask(0, "done");
        VERIFY_CONTAINS(user.window.findChildren<QPlainTextEdit*>("yaml").back()->toPlainText().toStdString(),
                        "# ours");
    }

    void rowsAreRemovedAndUndoBringsThemBack()
    {
        WindowDriver user;
        user.space.write("data.csv", "Time (s),Signal (V)\n0,5\n1,3\n2,2\n3,1.6\n4,1.2\n");
        openTyped(user, "analysis: curve_fit\ninput: data.csv\nformula: a*exp(-x/t)+c\nparameters: {a: 4, t: {min: 0}, "
                        "c: {fixed: 1}}\n");
        QCOMPARE(user.find<QLineEdit>("parameters/0/start").text(), "4");
        WindowDriver::settle();
        user.click("parameters/1/remove");
        QTRY_COMPARE(valueAt(user, "parameters"), "{a: {start: 4}, c: {fixed: 1}}");
        user.trigger("undo");
        QTRY_COMPARE(user.find<QLineEdit>("parameters/1/min").text(), "0");
        QCOMPARE(user.find<QLineEdit>("parameters/2/fixed").text(), "1");

        auto& columns = user.find<QComboBox>("y");
        WindowDriver::waitFor("the file's columns", [&] {
            columns.showPopup();
            columns.hidePopup();
            return columns.count() > 0;
        });
        user.choose("y", "Signal (V)");
        QCOMPARE(valueAt(user, "y"), "Signal");
    }

    void aLineSuitsALogarithmicAxisWhoseDecadesAreLabelled()
    {
        WindowDriver user;
        user.space.write("data.csv", "x,y\n0.5,9.4\n2,8.4\n10,4.9\n50,1.7\n150,0.6\n400,0.3\n");
        openTyped(user, "analysis: curve_fit\ninput: data.csv\nformula: a/(1+x/k)\n");
        user.trigger("run");
        user.waitForTask(0, "done");
        QTRY_VERIFY(user.find<ui::PlotWidget>().chart().series.size() > 1);
        auto& plot = user.find<ui::PlotWidget>();
        Chart chart = plot.chart();
        const Numbers& x =
            std::ranges::max_element(chart.series, {}, [](const Series& one) { return one.x.size(); })->x;
        QVERIFY(!chart.x.logarithmic);
        QVERIFY(std::ranges::adjacent_find(x, [](double one, double next) { return next > 1.1 * one; }) == x.end());

        chart.x.logarithmic = true;
        plot.setChart(chart);
        auto* drawn = plot.findChild<QCustomPlot*>();
        drawn->xAxis->setRange(0.09, 1100);
        drawn->replot();
        QVector<double> ticks;
        QVector<double> small;
        drawn->xAxis->ticker()->generate(drawn->xAxis->range(), {}, 'g', 6, ticks, &small, nullptr);
        QCOMPARE(ticks, (QVector<double>{0.1, 1, 10, 100, 1000}));
        QCOMPARE(small.mid(small.indexOf(20), 9), (QVector<double>{20, 30, 40, 50, 60, 70, 80, 90, 200}));
    }
};

WARPFIT_TEST(FormTest);

} // namespace

} // namespace warpfit::test

#include "form_test.moc"
