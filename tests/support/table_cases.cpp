#include "tests/support/table_cases.h"

#include "core/base/text.h"
#include "tests/support/cases.h"

namespace warpfit::test {
namespace {

using Cases = std::vector<TableCase>;

TableCase::Values pointsOf(Numbers counts)
{
    return {"n_points", std::move(counts)};
}

TableCase refused(std::string folder, std::string file, std::string job, std::size_t rows, std::string error)
{
    return {std::move(folder), std::move(file), std::move(job), rows, "", {}, {}, "", std::move(error)};
}

Cases layoutCases()
{
    return {
        refused("ambiguous-comma", "counts.tsv", "job.yaml", 9, "read.decimal"),
        {"ambiguous-comma", "counts.tsv", "job.yaml", 9, "y", {{"a", {150}}, {"b", {420}}}, {"read.decimal=point"}},
        {"blocks", "runs.csv", "runs.yaml", 20, "block 1|block 2", {{"tau", {5, 7}}, pointsOf({10, 10})}},
        {"blocks", "sweep.csv", "sweep.yaml", 19, "y", {pointsOf({19})}},
        {"blocks", "plate.csv", "plate.yaml", 10, "A1", {pointsOf({10}), {"x_min", {300}}, {"x_max", {480}}}},
        {"default-columns", "data.csv", "job.yaml", 10, "y", {{"tau", {5}}}, {}, "a row index"},
        refused("default-columns", "days.csv", "job.yaml", 10, "Set x to 1"),
        {"default-columns", "days.csv", "job.yaml", 10, "WT|KO", {{"tau", {5, 7}}}, {"x=1"}},
        {"default-columns", "text.csv", "job.yaml", 10, "y", {{"tau", {5}}}, {}, "\"sample\" (text)"},
        {"default-columns", "pairs.csv", "job.yaml", 10, "Signal|Signal", {{"tau", {5, 21}}}},
        {"default-columns",
         "pairs.csv",
         "job.yaml",
         10,
         "",
         {{"tau", {21, 5}}},
         {"x=[3, 1]", "y=[4, 2]", "paired=true"}},
        {"ditto-marks", "data.csv", "job.yaml", 10, "y", {pointsOf({10}), {"tau", {5}}}},
        {"headers", "colon.csv", "colon.yaml", 10, "y", {{"a", {10}}, {"tau", {5}}, {"c", {1}}}},
        {"headers", "slash.csv", "slash.yaml", 10, "U", {{"tau", {300}}}},
        {"headers", "short-rows.csv", "short-rows.yaml", 10, "Gs|Gl|Temp", {{"T", {20, 20, 20}}}},
        {"headers", "mixed-blanks.csv", "mixed-blanks.yaml", 500, "", {pointsOf({500, 500}), {"x_min", {0, 0}}}},
        {"headers", "nul.csv", "nul.yaml", 10, "Signal", {pointsOf({10})}},
        refused("headers", "slip.csv", "slip.yaml", 10, "\"1l.0\" on line 1"),
        {"markers", "data.csv", "job.yaml", 10, "A1|A2", {pointsOf({10, 4}), {"n_dropped", {0, 6}}, {"tau", {5, 7}}}},
        {"jcamp",
         "data.jdx",
         "job.yaml",
         40,
         "y",
         {pointsOf({40}), {"x_min", {1000}}, {"x_max", {1078}}, {"y_max", {1}}}},
    };
}

Cases labelCases()
{
    return {
        {"labels", "data.csv", "job.yaml", 32, "1.1|1.2|1.10|1.20", {pointsOf({8, 8, 8, 8}), {"a", {1, 2, 3, 4}}}},
        {"labels", "wells.csv", "job.yaml", 80, "1A1|1D1|1E1|1D2|1E2|2E3|007|7|20240101123456789|20240101123456788"},
        {"labels", "na.csv", "job.yaml", 48, "K|Na|Li|-|+|Inf"},
        {"labels", "hash.csv", "job.yaml", 16, "A|# 2|B", {{"a", {1, 2, 3}}}},
        {"labels", "colon.csv", "job.yaml", 16, "pH: 5|pH: 7"},
        refused("labels", "case.csv", "job.yaml", 10,
                R"("Control" and "CONTROL", which differ only in case. Set read.labels)"),
        {"labels", "case.csv", "job.yaml", 10, "Control", {pointsOf({10})}, {"read.labels=ignore_case"}},
        {"labels", "case.csv", "job.yaml", 10, "Control|CONTROL", {pointsOf({9, 1})}, {"read.labels=exact"}},
        {"labels", "patients.csv", "trial.yaml", 100, "1|2.1|2.10|007|Na", {{"n", {20, 20, 20, 20, 20}}}},
    };
}

Cases timeAndWorkbookCases()
{
    const std::vector<TableCase::Values> line{{"a", {2}}, {"b", {1}}};
    return {
        {"times", "clock.csv", "clock.yaml", 10, "A1", {{"tau", {300}}}},
        {"times", "minutes.xlsx", "minutes.yaml", 10, "", {{"tau", {5}}}},
        {"times", "datetime.xlsx", "datetime.yaml", 10, "y", {{"a", {2}}}},
        {"times", "iso.xlsx", "iso.yaml", 10, "y", {{"a", {2}}}},
        refused("times", "swappable.csv", "swappable.yaml", 6, "read.time_format"),
        {"times", "swappable.csv", "swappable.yaml", 6, "y", {{"a", {1.0 / 86400}}}, {"read.time_format=dmy"}},
        {"workbooks", "sheets.xlsx", "job.yaml", 10, "y", {{"a", {2}}}, {}, R"(2 hidden sheets: "Old", "Calc")"},
        {"workbooks", "row.xlsx", "job.yaml", 9, "y", {{"a", {2}}}, {}, "1 hidden row"},
        {"workbooks", "crlf.xlsx", "job.yaml", 10, "y", {{"a", {2}}}, {"units={x: s, y: Pa}"}},
        refused("workbooks", "formulas.xlsx", "job.yaml", 10, "never calculated"),
        {"workbooks", "root.xlsx", "job.yaml", 10, "y", line},
        {"workbooks", "backslash.xlsx", "job.yaml", 10, "y", line},
        {"workbooks", "sst2.xlsx", "job.yaml", 10, "y", line},
        {"workbooks", "module.xlsx", "job.yaml", 10, "y", line},
        {"workbooks", "merged.xlsx", "merged.yaml", 20, "A|B", {{"a", {2, 4}}, {"b", {1, 2}}, pointsOf({10, 10})}},
        {"workbooks", "percent.xlsx", "percent.yaml", 10, "y", {{"a", {200}}}},
        {"workbooks", "percent.xlsx", "job.yaml", 10, "y", {{"a", {2}}}},
    };
}

/// A transform whose curves are flat at their means.
TableCase meansOf(std::string file, const std::string& keys, std::size_t rows, std::string names, Numbers means)
{
    return {"",   std::move(file),  "steps: [{formula: {y: ymean}}], " + keys,
            rows, std::move(names), {{"y_max", std::move(means)}}};
}

Cases realFiles()
{
    const Numbers sepalMeans{5.006, 5.936, 6.588};
    const double meanOfFive = (1.1 + 1.2 - 1000.3 - 1.4 + 1000.3) / 5;
    return {
        meansOf("gen5_growth.txt", "y: [A1, D6]", 311, "A1|D6", {-1.329 / 20, -1.171 / 20}),
        {"",
         "gen5_growth.txt",
         "",
         311,
         "",
         {pointsOf(Numbers(25, 20)), {"n_dropped", {291, 291}}, {"x_min", {22}}, {"x_max", {22 + 19 * 240}}},
         {},
         "left out 1 table: \"Results\""},
        refused("", "softmax_plate_format.txt", "", 0, "Export the data in columns"),
        {"",
         "polystyrene.jdx",
         "",
         1844,
         "y",
         {{"x_min", {447.484}}, {"x_max", {4002.284}}, {"y_min", {0.342853}}, {"y_max", {1.022816}}}},
        {"", "absorbance_compressed.jdx", "", 440, "y", {{"x_min", {250}}, {"x_max", {469.5}}, {"y_max", {3.3747}}}},
        meansOf("absorbance_compressed.jdx", "", 440, "y", {164.7604 / 440}),
        {"", "trios_flow.xls", "x: Shear rate, y: Stress", 41, "", {pointsOf({41, 41})}, {}, "Save it as .xlsx"},
        meansOf("trios_flow.xls", "x: Shear rate, y: Stress", 41, "Flow sweep - 1|Flow sweep - 2",
                {6.33473376 / 41, 6.2081566 / 41}),
        refused("", "trios_flow.xls", "y: Pressure", 41, "Save it as .xlsx"),
        meansOf("iris.sas7bdat", "x: {start: 0}, y: Sepal_Length, group_by: Species", 150, "setosa|versic|virgin",
                sepalMeans),
        meansOf("iris.dta", "x: {start: 0}, y: sepallength, group_by: species", 150, "setosa|versicolor|virginica",
                sepalMeans),
        meansOf("iris.sav", "x: {start: 0}, y: Sepal.Length, group_by: Species", 150, "setosa|versicolor|virginica",
                sepalMeans),
        meansOf("sample.xpt", "x: MYORD, y: MYNUM", 5, "MYNUM", {meanOfFive}),
        meansOf("sample_missing.sav", "x: {start: 0}, y: mynum", 7, "mynum", {meanOfFive}),
    };
}

} // namespace

std::string TableCase::title() const
{
    return concat(folder.empty() ? "data" : folder, "/", file, " ", job, " ", join(overrides, " "));
}

bool TableCase::copyTo(const Workspace& space) const
{
    if (!folder.empty())
        return copyCase(space, "files/" + folder);
    const std::filesystem::path path = dataFolder() / "files" / file;
    if (std::filesystem::exists(path))
        space.write(file, space.read(path));
    return std::filesystem::exists(path);
}

Result TableCase::run(const Workspace& space) const
{
    std::vector<std::string> all = overrides;
    all.push_back("input=" + file);
    return space.run(folder.empty() ? concat("{analysis: transform, ", job, "}") : space.read(job), all);
}

const std::vector<TableCase>& tableCases()
{
    static const Cases all = [] {
        Cases cases;
        for (const Cases& some : {layoutCases(), labelCases(), timeAndWorkbookCases(), realFiles()})
            cases.insert(cases.end(), some.begin(), some.end());
        return cases;
    }();
    return all;
}

void addTableCaseRows()
{
    QTest::addColumn<int>("number");
    for (int number = 0; const TableCase& one : tableCases())
        QTest::newRow(one.title().c_str()) << number++;
}

} // namespace warpfit::test
