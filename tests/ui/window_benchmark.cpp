// How quickly the window answers on large data. It prints times and judges none: `warpfit-test-ui window_benchmark`.

#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"
#include "ui/tables/table_page.h"

#include <QtWidgets>
#include <algorithm>
#include <fstream>
#include <random>
#include <utility>

namespace warpfit::test {
namespace {

constexpr int many = 10'000'000;

/// Prints how long `work` takes, and the longest that the GUI thread was kept from its events meanwhile.
void measure(const char* what, const std::function<void()>& work)
{
    double longest = 0;
    Stopwatch sinceTick;
    QTimer ticks;
    QObject::connect(&ticks, &QTimer::timeout,
                     [&] { longest = std::max(longest, std::exchange(sinceTick, {}).seconds()); });
    ticks.start(1);
    const Stopwatch clock;
    work();
    const double seconds = clock.seconds();
    QTest::qWait(300); // for what follows from it
    qInfo("%-36s %6.0f ms; longest stall %4.0f ms", what, 1e3 * seconds, 1e3 * longest);
}

std::shared_ptr<const Result> randomTable(int rows, int columns)
{
    std::mt19937_64 random(1);
    auto result = std::make_shared<Result>();
    for (int column = 0; column < columns; ++column) {
        Numbers values(rows);
        std::ranges::generate(values, [&] { return std::generate_canonical<double, 53>(random); });
        result->table.columns.push_back({concat("c", column), "", std::move(values)});
    }
    return result;
}

class WindowBenchmark : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void tables()
    {
        WindowDriver user;
        for (const auto& [rows, columns] : {std::pair(many, 12), std::pair(1000, 4000)}) {
            qInfo("%d rows of %d columns", rows, columns);
            const std::shared_ptr<const Result> result = randomTable(rows, columns);
            QDialog dialog(&user.window);
            dialog.resize(1000, 600);
            measure("first page", [&] {
                (new QVBoxLayout(&dialog))->addWidget(new ui::TablePage(result, {}));
                dialog.show();
                dialog.grab();
            });
            auto& table = user.find<QTableView>("table");
            measure("all rows in reach",
                    [&] { WindowDriver::waitFor("them", [&] { return table.model()->rowCount() == rows; }); });
            measure("another page", [&] {
                table.verticalScrollBar()->setValue(table.verticalScrollBar()->maximum() * 2 / 3);
                table.horizontalScrollBar()->setValue(table.horizontalScrollBar()->maximum() / 2);
                table.grab();
            });
            measure("sorting", [&] {
                table.horizontalHeader()->setSortIndicator(3, Qt::AscendingOrder);
                user.waitForText(" rows\n");
            });
            measure("filtering the sorted rows", [&] {
                user.type("filterLow", "0.9");
                user.waitForText(concat(" of ", counted(rows, "row")).c_str());
            });
            dialog.findChild<ui::TablePage*>()->exportContent();
            measure("exporting those", [&] { user.saveAs(concat(rows, ".csv")); });
        }
    }

    void aLongSeries()
    {
        WindowDriver user;
        const Numbers values = TableRows(randomTable(many, 1)->table).numbers("c0");
        user.space.write("long.npy", npyFile("<f8", false, concat(many, ","),
                                             {reinterpret_cast<const char*>(values.data()), sizeof(double) * many}));
        measure("importing 10 M points", [&] {
            user.window.open({user.space.path("long.npy").c_str()});
            WindowDriver::waitFor("a plot", [&] { return !user.find<ui::PlotWidget>().chart().series.empty(); });
        });
        measure("choosing its analysis", [&] { user.choose("analyses", "Signal processing"); });
        measure("making its job", [&] {
            user.click("create");
            user.find<QTabWidget>("resultTabs");
        });
        measure("running it", [&] {
            user.trigger("run");
            user.waitForTask(0, "done");
            WindowDriver::waitFor("a plot", [&] { return !user.find<ui::PlotWidget>("trace").chart().series.empty(); });
        });
        auto& plot = user.find<ui::PlotWidget>("trace");
        measure("redrawing half of it", [&] {
            plot.showRangeOfX(0.3 * many, 0.8 * many);
            WindowDriver::waitFor("new points", [&] { return plot.chart().series.at(0).x.front() > 0.2 * many; });
            plot.grab();
        });
        for (const char* name : {"plot.png", "plot.pdf"}) {
            user.trigger("export");
            measure(name, [&] { user.saveAs(name); });
        }
    }

    void manyFiles()
    {
        WindowDriver user;
        QStringList paths;
        for (int file = 0; file < 2000; ++file) {
            const std::filesystem::path path = user.space.path(concat(file, ".csv"));
            std::ofstream(path) << "x,y\n0,4\n1,2.5\n2,1.8\n3,1.4\n4,1.2\n";
            paths.push_back(path.c_str());
        }
        measure("opening 2,000 tables", [&] {
            user.window.open(paths);
            WindowDriver::waitFor("a plot", [&] { return !user.find<ui::PlotWidget>().chart().series.empty(); });
        });
    }

    void aDesignsPreview()
    {
        struct Edit {
            const char* example;
            const char* key;
            const char* text;
        };
        for (const Edit& edit :
             {Edit{"trial_continuous", "truth.sigma", "1.2"}, Edit{"trial_binary", "truth.control_rate", "0.4"},
              Edit{"trial_survival", "truth.control_median", "18"},
              Edit{"trial_noninferiority", "truth.control_rate", "0.8"},
              Edit{"trial_borrowing", "truth.control_rate", "0.3"},
              Edit{"trial_delayed_effect", "truth.control_median", "12"},
              Edit{"trial_predictive", "truth.control_rate", "0.35"}}) {
            WindowDriver user;
            user.click(edit.example);
            user.waitForText("Preview from");
            QTest::qWait(2000);
            const auto drawn = [&] { return user.find<ui::PlotWidget>().chart().series.at(0).y; };
            const Numbers before = drawn();
            measure(concat("redrawing ", edit.example).c_str(), [&] {
                user.type(edit.key, edit.text);
                WindowDriver::waitFor("a new curve", [&] { return drawn() != before; });
            });
        }
    }

    void theExamples()
    {
        for (const Example& example : testWorkbench().examples()) {
            WindowDriver user;
            measure(("opening " + example.name).c_str(), [&] {
                user.click(example.name.c_str());
                user.find<QTabWidget>("resultTabs");
                QTest::qWait(700);
            });
            measure(("running " + example.name).c_str(), [&] {
                user.trigger("run");
                user.waitForTask(0, "done");
            });
        }
    }
};

WARPFIT_TEST(WindowBenchmark);

} // namespace
} // namespace warpfit::test

#include "window_benchmark.moc"
