#include "core/analyses/xpcs/output/xpcs_views.h"

#include "core/analyses/xpcs/input/map_store.h"
#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/file_fit.h"
#include "core/base/text.h"
#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

constexpr int previewSide = 400;

/// Gives the model the contrast and offset that suit the data best.
void scaleToData(MapPair& maps)
{
    std::array<double, 5> sums{};
    auto& [count, x, y, xx, xy] = sums;
    for (std::size_t i = 0; i < maps.data.cells.size(); ++i) {
        if (const double value = maps.data.cells[i], shape = maps.model.cells[i]; !std::isnan(value))
            sums = {count + 1, x + shape, y + value, xx + shape * shape, xy + shape * value};
    }
    const double spread = xx - x * x / count;
    const double contrast = spread > 1e-13 * xx ? (xy - x * y / count) / spread : 0;
    for (Numbers* values : {&maps.model.cells, &maps.model.cuts}) {
        for (double& value : *values)
            value = (y - contrast * x) / count + contrast * value;
    }
}

std::string labelled(const std::string& name, const std::string& unit)
{
    return unit.empty() ? name : concat(name, " (", unit, ")");
}

/// Adds a cut to the series. Long lags are averaged in bins about a twentieth of the lag wide.
void addCut(Series& series, std::span<const double> byLag, double dt)
{
    const auto lags = static_cast<int>(byLag.size());
    for (int lag = 1, end = 2; lag < lags; lag = end, end = std::min(lag + lag / 20 + 1, lags)) {
        double sum = 0;
        double count = 0;
        for (const double value : byLag.subspan(lag, end - lag)) {
            sum += std::isnan(value) ? 0 : value;
            count += std::isnan(value) ? 0 : 1;
        }
        if (count > 0) {
            series.x.push_back((lag + end - 1) * dt / 2);
            series.y.push_back(sum / count);
        }
    }
}

} // namespace

Chart cutsChart(const MapPair& maps)
{
    const int frames = maps.data.frames;
    Chart chart{.x = {.label = "Lag (s)", .logarithmic = true}, .y = {.label = "c2"}};
    for (const bool isModel : {false, true}) {
        for (int cut = 0; cut < cutCount; ++cut) {
            Series& series = chart.series.emplace_back(
                Series{.name = isModel ? concat("t1 ", roundedNumber(cutRow(cut, frames) * maps.dt), " s") : "",
                       .style = isModel ? Series::Style::Line : Series::Style::Points,
                       .colour = cut});
            addCut(series, std::span((isModel ? maps.model : maps.data).cuts).subspan(cut * frames, frames), maps.dt);
        }
    }
    return chart;
}

Preview previewOf(const XpcsSpec& spec, int wanted, const std::stop_token& stop)
{
    MapFile file = openMapFile(spec.input.resolve().front(), std::filesystem::temp_directory_path());
    Preview preview{file.bins, selectMaps(spec.selection, file)};
    SelectionSpec allAngles = spec.selection;
    allAngles.angles.value.reset();
    const Selection ring = selectMaps(allAngles, file);
    preview.shown = std::ranges::count(ring.maps, wanted) > 0 ? wanted : preview.selection.maps.front();
    Selection one = ring;
    one.maps = {preview.shown};
    one.experiment.bins = {ring.experiment.bins[std::ranges::find(ring.maps, preview.shown) - ring.maps.begin()]};
    if (file.isBare())
        preview.bins = one.experiment.bins;

    const MapStore store(std::move(file), std::move(one), {.isResident = false, .pictureSide = previewSide}, stop);
    const Experiment& experiment = store.experiment();
    preview.maps = {store.surveys().front().picture,
                    pictureOf({experiment, givenStart(spec.fit, experiment), 0}, experiment.frames, previewSide),
                    experiment.dt};
    scaleToData(preview.maps);
    return preview;
}

FitView::FitView(const Result& result, std::size_t file)
    : m_result(result),
      m_summary(result.summary.at("result").contains("files") ? result.summary.at("result").at("files").at(file)
                                                              : result.summary.at("result")),
      m_file(file), m_prefix(arrayPrefix(file, sourcesOf(result).size()))
{
}

std::vector<std::string> FitView::sourcesOf(const Result& result)
{
    const Json& own = result.summary.at("result");
    std::vector<std::string> sources;
    for (const Json& file : own.value("files", Json::array({own})))
        sources.push_back(file.at("source"));
    return sources;
}

std::vector<Bin> FitView::bins() const
{
    std::vector<Bin> bins;
    std::ranges::transform(array("maps/q").values, array("maps/phi").values, std::back_inserter(bins),
                           [](double q, double phi) {
                               return Bin{q, phi};
                           });
    return bins;
}

MapPair FitView::maps(std::size_t map) const
{
    const auto pictureIn = [&](const std::string& kind) {
        MapPicture picture{m_summary.at("frames"),
                           std::max(static_cast<int>(array("maps/frames_per_cell").values.at(0)), 1)};
        const auto slice = [&](const std::string& name, std::size_t length) {
            const Numbers& values = array(name).values;
            const double* last = &values.at((map + 1) * length - 1);
            return Numbers(last + 1 - length, last + 1);
        };
        picture.cells = slice("maps/" + kind, square<std::size_t>(picture.side()));
        picture.cuts = slice("cuts/" + kind, std::size_t{cutCount} * picture.frames);
        return picture;
    };
    return {pictureIn("data"), pictureIn("fit"), m_summary.at("dt")};
}

std::vector<Chart> FitView::rateCharts() const
{
    const Table& rates = m_result.tables.at("rates");
    Integers rows(rates.rowCount() / sourcesOf(m_result).size());
    std::iota(rows.begin(), rows.end(), m_file * rows.size());
    const TableRows own(rates, &rows);
    std::vector<Chart> charts;
    for (const auto& [name, label] :
         {std::pair<std::string, std::string>{"D", "Transport coefficient"}, {"gamma_dot", "Shear rate"}}) {
        if (name == "D" || m_summary.at("model") != "static") {
            charts.push_back({.x = {.label = "Time (s)", .logarithmic = true},
                              .y = {.label = labelled(label, rates.column(name).unit), .fromZero = true},
                              .series = {{"with its 95% band", Series::Style::Line, own.numbers("t"), own.numbers(name),
                                          own.numbers(name + "_lower"), own.numbers(name + "_upper")}}});
        }
    }
    return charts;
}

std::vector<std::string> FitView::sampled() const
{
    std::vector<std::string> names;
    std::ranges::copy_if(parameterNames, std::back_inserter(names), [this](const char* name) {
        return m_result.arrays.contains(concat(m_prefix, "draws/", name));
    });
    return names;
}

Chart FitView::traceChart(const std::string& name) const
{
    const Array& draws = array("draws/" + name);
    Chart chart{.x = {.label = "Draw"}, .y = {.label = labelled(name, draws.unit)}};
    for (std::size_t i = 0; i < std::min<std::size_t>(draws.values.size(), seriesColours.size() * draws.shape.at(1));
         ++i) {
        if (i % draws.shape[1] == 0)
            chart.series.push_back({.style = Series::Style::ThinLine, .colour = static_cast<int>(chart.series.size())});
        chart.series.back().x.push_back(static_cast<double>(i % draws.shape[1] + 1));
        chart.series.back().y.push_back(draws.values[i]);
    }
    return chart;
}

Chart FitView::pairChart(const std::string& x, const std::string& y) const
{
    const Array& xs = array("draws/" + x);
    const Array& ys = array("draws/" + y);
    if (x == y)
        return histogramChart(xs.values, labelled(x, xs.unit));
    Series points{.style = Series::Style::Points};
    for (std::size_t i = 0; i < xs.values.size(); i += xs.values.size() / 600 + 1) {
        points.x.push_back(xs.values[i]);
        points.y.push_back(ys.values.at(i));
    }
    return {.x = {.label = labelled(x, xs.unit)}, .y = {.label = labelled(y, ys.unit)}, .series = {std::move(points)}};
}

Chart chartOfRow(const Result& result, std::size_t row)
{
    // Each file's rows begin with D0.
    const Column& names = result.table.column("name");
    std::size_t files = 0;
    std::size_t earlier = 0; // rows of this name in this file
    for (std::size_t i = 0; i <= row; ++i) {
        if (names.text(i) == "D0") {
            ++files;
            earlier = 0;
        }
        earlier += i < row && names.text(i) == names.text(row) ? 1 : 0;
    }
    const FitView fit(result, files - 1);
    const std::string name = names.text(row);
    if (name != "contrast" && name != "offset")
        return name.starts_with('D') || name == "alpha" ? fit.rateCharts().front() : fit.rateCharts().back();
    Chart cuts = cutsChart(fit.maps(earlier));
    cuts.title = concat("phi ", roundedNumber(fit.bins().at(earlier).phi, 4), "°");
    return cuts;
}

Facts xpcsHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const Table& table = result.table;
    Facts facts;
    if (own.contains("files"))
        facts.push_back({"Files", concat(own.at("files").size(), "; the table has all, and these values are of ",
                                         own.at("source").get<std::string>())});
    for (std::size_t row = 0; row < table.rowCount() && std::isnan(table.column("q").number(row)); ++row) {
        const double jackknife = table.column("std_error_jackknife").number(row);
        const std::string flags = table.column("flags").text(row);
        facts.push_back({table.column("name").text(row),
                         std::string(trimmed(concat(
                             withUncertainty(table.column("value").number(row), table.column("std_error").number(row)),
                             " ", table.column("unit").text(row)))) +
                             (std::isnan(jackknife) ? "" : concat("; jackknife ± ", roundedNumber(jackknife, 2))) +
                             (flags.empty() ? "" : concat("; ", flags))});
    }
    facts.push_back(
        {"Fit", concat(counted(own.at("points"), "point"), " of ", counted(own.at("maps"), "map"), ", sigma ",
                       roundedNumber(numberOrNan(own.at("sigma")), 4), ", by ", own.at("method").get<std::string>(),
                       "; full passes: ", groupedNumber(own.at("passes")),
                       own.at("strategy") == "streaming" ? ", streamed" : "")});
    return facts;
}

} // namespace warpfit::xpcs
