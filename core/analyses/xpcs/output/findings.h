#pragma once

#include "core/analyses/xpcs/g2/g2_curve.h"
#include "core/analyses/xpcs/output/estimates.h"
#include "core/io/results/result.h"

namespace warpfit::xpcs {

/// What was found in a part of a file that is analysed as one: a ring, or for g2 all the selected bins.
struct Findings {
    using Row = std::vector<NamedCell>;

    std::vector<Estimate> estimates;
    std::vector<G2Curve> curves;
    std::vector<Row> rates;
    std::vector<Row> optima;
    std::map<std::string, Array> arrays;
    Json summary = Json::object();
    std::vector<std::string> warnings;
};

/// Adds the pictures of a store's maps, with those of a fit if `rowsOfFit` is not empty. Threads may call that at once.
void addPictures(Findings& findings, const MapStore& store, const RunContext& context,
                 const std::function<RowFiller(int map)>& rowsOfFit);

} // namespace warpfit::xpcs
