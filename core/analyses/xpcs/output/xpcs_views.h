#pragma once

// What the window shows of a result.

#include "core/analyses/xpcs/output/map_picture.h"
#include "core/io/charts/chart.h"
#include "core/io/results/result.h"

namespace warpfit::xpcs {

struct MapPair {
    MapPicture data;
    MapPicture model; ///< with no cells if nothing was fitted
    double dt = 1;
};

/// The cuts through the data and the model, against the lag.
[[nodiscard]] Chart cutsChart(const MapPair& maps);

/// The part of a result that is of one file and ring. The result must outlive it. Its functions throw if the result is
/// damaged.
class FitView {
public:
    [[nodiscard]] static std::vector<FitView> partsOf(const Result& result);

    /// "a.hdf, q 0.0054"
    [[nodiscard]] const std::string& label() const { return m_label; }
    [[nodiscard]] std::string source() const { return m_summary->at("source"); }
    /// Empty if frames were only correlated.
    [[nodiscard]] std::string model() const { return m_summary->at("model").is_null() ? "" : m_summary->at("model"); }
    [[nodiscard]] bool hasMaps() const { return m_result->arrays.contains(m_prefix + "maps/data"); }
    /// The g2 of its source. Where the source has several parts, only those of its own bins.
    [[nodiscard]] std::vector<Chart> g2Charts() const;

    [[nodiscard]] std::vector<Bin> bins() const;
    [[nodiscard]] MapPair maps(std::size_t map) const;
    /// D, and the shear rate if there is one, against time. For `model: g2`, the rates and exponents against q.
    [[nodiscard]] std::vector<Chart> rateCharts() const;
    /// The parameters that have draws.
    [[nodiscard]] std::vector<std::string> sampled() const;
    [[nodiscard]] Chart traceChart(const std::string& name) const;
    /// Plots the draws of two parameters against each other, or a histogram if the names are the same.
    [[nodiscard]] Chart pairChart(const std::string& x, const std::string& y) const;

private:
    FitView(const Result& result, const Json& summary, std::size_t number, std::string prefix, std::string label)
        : m_result(&result), m_summary(&summary), m_number(number), m_prefix(std::move(prefix)),
          m_label(std::move(label))
    {
    }

    [[nodiscard]] const Array& array(const std::string& name) const { return m_result->arrays.at(m_prefix + name); }

    const Result* m_result;
    const Json* m_summary;
    std::size_t m_number; ///< among the result's parts
    std::string m_prefix;
    std::string m_label;
};

/// For a row of the table: its rate against time or q, the cuts through its map, or its g2.
[[nodiscard]] Chart chartOfRow(const Result& result, std::size_t row);

} // namespace warpfit::xpcs
