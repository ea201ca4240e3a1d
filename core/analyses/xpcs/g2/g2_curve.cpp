#include "core/analyses/xpcs/g2/g2_curve.h"

namespace warpfit::xpcs {

G2Curve curveOfMap(const MapStore& store, std::size_t map, const Numbers& residualSums)
{
    const LagMeans& g2 = store.surveys()[map].g2;
    G2Curve curve{store.selection().maps[map], store.experiment().bins[map]};
    for (std::size_t lag = 1; lag < g2.counts.size(); ++lag) {
        if (g2.counts[lag] == 0)
            continue;
        curve.lags.push_back(static_cast<double>(lag));
        curve.values.push_back(g2.means[lag]);
        curve.errors.push_back(g2.errors[lag]);
        curve.fitted.push_back(residualSums.empty() ? notANumber : g2.means[lag] - residualSums[lag] / g2.counts[lag]);
    }
    return curve;
}

std::vector<G2Curve> curvesOfMultiTau(const MapFile& file, const Selection& selection)
{
    const auto& [lags, g2, errors] = file.multiTau;
    std::vector<G2Curve> curves;
    curves.reserve(selection.maps.size());
    for (const int number : selection.maps)
        curves.push_back({number, selection.experiment.bins[curves.size()], lags, g2.at(number), errors.at(number),
                          Numbers(lags.size(), notANumber)});
    return curves;
}

} // namespace warpfit::xpcs
