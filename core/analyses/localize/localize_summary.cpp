#include "core/analyses/localize/localize_summary.h"

#include "core/analyses/localize/spot_table.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

namespace warpfit::localize {

Json summarize(const Result& result, const RunDetails& details, Progress& progress)
{
    const Integers good = okRows(result.table);
    const TableRows spots(result.table, &good);
    Numbers precision = spots.numbers("x_se_nm");
    const Numbers alongY = spots.numbers("y_se_nm");
    for (std::size_t i = 0; i < precision.size(); ++i)
        precision[i] = std::sqrt((square(precision[i]) + square(alongY[i])) / 2);

    const auto& statuses = std::get<Labels>(result.table.column("status").values).codes;
    Json counts;
    for (std::uint32_t status = 0; status < statusNames.size(); ++status)
        counts[statusNames[status]] = std::ranges::count(statuses, status);

    const double noiseRatio = median(details.noiseRatios);
    if (noiseRatio < 0.67 || noiseRatio > 1.5) {
        progress.warn(concat("The movie's noise variance is ", roundedNumber(noiseRatio, 2),
                             " times what the camera's numbers predict, so photons and errors may be off. Check "
                             "camera.electrons_per_adu and camera.offset_adu."));
    }
    if (statuses.empty())
        progress.warn(
            details.isMovie
                ? "No spots were found. Check the camera's numbers and psf.sigma_nm, or lower detect.threshold."
                : "No spots were fitted: the input holds no images.");
    else if (good.empty())
        progress.warn(concat("No spots could be fitted. The statuses are ", counts.dump(), "."));

    return {{"kind", details.isMovie ? "movie" : "rois"},
            {"model", details.model},
            {"frames", details.images},
            {"candidates", statuses.size()},
            {"kept", result.kept().size()},
            {"status_counts", counts},
            {"pixel_size_nm", details.pixelNm},
            {"field_nm", details.fieldNm},
            {"median_photons", median(spots.numbers("photons"))},
            {"median_background", median(spots.numbers("background"))},
            {"median_precision_nm", median(std::move(precision))},
            {"noise_ratio", noiseRatio},
            {"max_drift_nm", nullptr},
            {"fits_per_s", static_cast<double>(statuses.size()) / details.computeSeconds}};
}

Facts localizeHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const bool isMovie = own.at("kind") == "movie";
    Facts facts{{"Spots", concat(groupedNumber(own.at("status_counts").at("ok")), " good fits from ",
                                 counted(own.at("frames"), isMovie ? "frame" : "region"))}};
    const auto addMedian = [&](const char* label, const char* key, const char* unit) {
        if (const double value = numberOrNan(own.at(key)); !std::isnan(value))
            facts.push_back({label, roundedNumber(value) + unit});
    };
    addMedian("Median precision", "median_precision_nm", " nm");
    addMedian("Median photons", "median_photons", "");
    addMedian("Median background", "median_background", " photons a pixel");

    std::vector<std::string> flagged;
    for (const auto& [status, count] : own.at("status_counts").items()) {
        if (status != "ok" && count > 0)
            flagged.push_back(concat(groupedNumber(count), " ", status));
    }
    if (!flagged.empty())
        facts.push_back({isMovie ? "Left out" : "Flagged", join(flagged, ", ")});
    if (const double rate = numberOrNan(own.at("fits_per_s")); rate > 0)
        facts.push_back({"Speed", concat(scaledNumber(rate), " fits/s")});
    return facts;
}

} // namespace warpfit::localize
