#include "core/analyses/xpcs/output/xpcs_views.h"

#include "core/analyses/xpcs/output/g2_views.h"
#include "core/analyses/xpcs/output/result_builder.h"
#include "core/base/text.h"
#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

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
    const bool hasModel = !maps.model.cuts.empty();
    for (const bool isModel : {false, true}) {
        for (int cut = 0; cut < cutCount && (hasModel || !isModel); ++cut) {
            Series& series = chart.series.emplace_back(Series{
                .name = isModel == hasModel ? concat("t1 ", roundedNumber(cutRow(cut, frames) * maps.dt), " s") : "",
                .style = isModel ? Series::Style::Line : Series::Style::Points,
                .colour = cut});
            addCut(series, std::span((isModel ? maps.model : maps.data).cuts).subspan(cut * frames, frames), maps.dt);
        }
    }
    return chart;
}

std::vector<FitView> FitView::partsOf(const Result& result)
{
    const auto listed = [](const Json& whole, const char* key) {
        return whole.contains(key) ? std::span(whole.at(key).get_ref<const Json::array_t&>()) : std::span(&whole, 1);
    };
    const std::span files = listed(result.summary.at("result"), "files");
    std::vector<FitView> parts;
    for (std::size_t file = 0; file < files.size(); ++file) {
        const std::span rings = listed(files[file], "rings");
        for (std::size_t ring = 0; ring < rings.size(); ++ring) {
            std::vector<std::string> names;
            if (files.size() > 1 || rings.size() == 1)
                names.push_back(files[file].at("source"));
            if (rings.size() > 1)
                names.push_back(concat("q ", roundedNumber(rings[ring].at("q"))));
            parts.push_back({result, rings[ring], parts.size(),
                             arrayPrefix("files", file, files.size()) + arrayPrefix("rings", ring, rings.size()),
                             join(names, ", ")});
        }
    }
    if (parts.empty())
        throw std::out_of_range("the result has no fits");
    return parts;
}

std::vector<Chart> FitView::g2Charts() const
{
    std::vector<G2Curve> curves = curvesOf(*m_result, source());
    if (m_prefix.find("rings/") != std::string::npos) {
        const Numbers& qs = array("maps/q").values;
        std::erase_if(curves, [&qs](const G2Curve& curve) { return std::ranges::count(qs, curve.bin.q) == 0; });
    }
    return xpcs::g2Charts(curves);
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
        MapPicture picture{m_summary->at("frames"),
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
    return {pictureIn("data"), model().empty() ? MapPicture() : pictureIn("fit"), m_summary->at("dt")};
}

std::vector<Chart> FitView::rateCharts() const
{
    if (model() == "g2")
        return chartsAgainstQ(*m_result, source());
    const Table& rates = m_result->tables.at("rates");
    Integers rows(rates.rowCount() / partsOf(*m_result).size());
    std::iota(rows.begin(), rows.end(), m_number * rows.size());
    const TableRows own(rates, &rows);
    std::vector<Chart> charts;
    for (const auto& [name, label] :
         {std::pair<std::string, std::string>{"D", "Transport coefficient"}, {"gamma_dot", "Shear rate"}}) {
        if (name == "D" || model() == "laminar_flow") {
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
    std::vector<std::string> names(parameterNames.begin(), parameterNames.end());
    names.emplace_back("D");
    std::erase_if(names, [this](const std::string& name) {
        return !m_result->arrays.contains(concat(m_prefix, "draws/", name));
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
    const std::vector<FitView> parts = FitView::partsOf(result);
    const Table& table = result.table;
    if (const std::string model = parts.front().model(); model.empty() || model == "g2") {
        const Bin bin{table.column("q").number(row), table.column("phi").number(row)};
        if (std::isnan(bin.q))
            return chartsAgainstQ(result, sourceOfRow(table, row)).front();
        std::vector<G2Curve> curves = curvesOf(result, sourceOfRow(table, row));
        std::erase_if(curves,
                      [&bin](const G2Curve& curve) { return curve.bin.q != bin.q || curve.bin.phi != bin.phi; });
        return g2Chart(curves);
    }
    // The rows of each part begin with the same name.
    const Column& names = table.column("name");
    std::size_t begun = 0;
    std::size_t earlier = 0; // rows of this name in this part
    for (std::size_t i = 0; i <= row; ++i) {
        if (names.text(i) == names.text(0)) {
            ++begun;
            earlier = 0;
        }
        earlier += i < row && names.text(i) == names.text(row) ? 1 : 0;
    }
    const FitView& fit = parts.at(begun - 1);
    const std::string name = names.text(row);
    if (name != "contrast" && name != "offset")
        return name.starts_with('D') || name == "alpha" ? fit.rateCharts().front() : fit.rateCharts().back();
    Chart cuts = cutsChart(fit.maps(earlier));
    cuts.title = concat("phi ", roundedNumber(fit.bins().at(earlier).phi, 4), "°");
    return cuts;
}

} // namespace warpfit::xpcs
