#pragma once

// What the window shows of a job's maps and of a result.

#include "core/analyses/xpcs/input/selection.h"
#include "core/analyses/xpcs/output/map_picture.h"
#include "core/base/fact.h"
#include "core/io/charts/chart.h"
#include "core/io/results/result.h"

#include <stop_token>

namespace warpfit::xpcs {

struct MapPair {
    MapPicture data;
    MapPicture model;
    double dt = 1;
};

/// The cuts through the data and the model, against the lag.
[[nodiscard]] Chart cutsChart(const MapPair& maps);

struct Preview {
    std::vector<Bin> bins; ///< all of the file's
    Selection selection;
    int shown = 0; ///< among the file's maps
    MapPair maps;  ///< with the model at the job's starts
};

/// Previews a map of the job's first file: the map `wanted` if that is in the job's ring, or else the ring's first.
/// Throws InputError or Cancelled.
[[nodiscard]] Preview previewOf(const XpcsSpec& spec, int wanted, const std::stop_token& stop);

/// One file's part of a result, which must outlive it. Its functions throw if the result is damaged.
class FitView {
public:
    FitView(const Result& result, std::size_t file);

    [[nodiscard]] static std::vector<std::string> sourcesOf(const Result& result);

    [[nodiscard]] std::vector<Bin> bins() const;
    [[nodiscard]] MapPair maps(std::size_t map) const;
    /// D, and the shear rate if there is one.
    [[nodiscard]] std::vector<Chart> rateCharts() const;
    /// The parameters that have draws.
    [[nodiscard]] std::vector<std::string> sampled() const;
    [[nodiscard]] Chart traceChart(const std::string& name) const;
    /// Plots the draws of two parameters against each other, or a histogram if the names are the same.
    [[nodiscard]] Chart pairChart(const std::string& x, const std::string& y) const;

private:
    [[nodiscard]] const Array& array(const std::string& name) const { return m_result.arrays.at(m_prefix + name); }

    const Result& m_result;
    const Json& m_summary;
    std::size_t m_file;
    std::string m_prefix;
};

/// For a row of the table: its rate against time, or the cuts through its map.
[[nodiscard]] Chart chartOfRow(const Result& result, std::size_t row);

[[nodiscard]] Facts xpcsHeadline(const Result& result);

} // namespace warpfit::xpcs
