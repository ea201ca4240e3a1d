#include "core/analyses/localize/output/localize_summary.h"

#include "core/analyses/localize/output/spot_table.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include <algorithm>
#include <cmath>

namespace warpfit::localize {

Acquisition Acquisition::of(const Json& own, const Table& spots)
{
    IndexRange frames = framesIn(spots);
    if (const Json range = own.value("frame_range", Json()); range.is_array()) // a result may lack it
        frames = {range.at(0), range.at(1).get<std::int64_t>() - range.at(0).get<std::int64_t>()};
    const auto model = std::ranges::find(psfModelNames, own.at("model").get<std::string>()) - psfModelNames.begin();
    return {own.at("kind") == "movie", static_cast<PsfModel>(model), numberOrNan(own.at("pixel_size_nm")),
            own.at("field_nm"), frames};
}

IndexRange framesIn(const Table& spots)
{
    const auto& frames = std::get<Integers>(spots.column("frame").values);
    if (frames.empty())
        return {};
    const auto [first, last] = std::ranges::minmax(frames);
    return {first, last - first + 1};
}

Numbers lateralPrecision(const TableRows& spots)
{
    Numbers precision = spots.numbers("x_se_nm");
    const Numbers alongY = spots.numbers("y_se_nm");
    for (std::size_t i = 0; i < precision.size(); ++i)
        precision[i] = std::sqrt((square(precision[i]) + square(alongY[i])) / 2);
    return precision;
}

Json summarizeFits(const Table& spots, const RunDetails& details, Progress& progress)
{
    const Acquisition& acquisition = details.acquisition;
    const auto& statuses = std::get<Labels>(spots.column("status").values).codes;
    Json counts;
    for (std::uint32_t status = 0; status < statusNames.size(); ++status)
        counts[statusNames[status]] = std::ranges::count(statuses, status);

    if (statuses.empty())
        progress.warn(
            acquisition.isMovie
                ? "No spots were found. Check the camera's numbers and psf.sigma_nm, or lower detect.threshold."
                : "No spots were fitted: the input holds no images.");
    else if (counts.at("ok") == 0)
        progress.warn(concat("No spots could be fitted. The statuses are ", counts.dump(), "."));

    return {{"kind", acquisition.isMovie ? "movie" : "rois"},
            {"model", nameOf(acquisition.model)},
            {"frames", details.images},
            {"frame_range", {acquisition.frames.first, acquisition.frames.end()}},
            {"candidates", statuses.size()},
            {"kept", nullptr},
            {"status_counts", counts},
            {"pixel_size_nm", acquisition.pixelNm},
            {"field_nm", acquisition.fieldNm},
            {"median_photons", nullptr},
            {"median_background", nullptr},
            {"median_precision_nm", nullptr},
            {"nena_nm", nullptr},
            {"frc_nm", nullptr},
            {"sigma_nm", details.sigmaNm},
            {"camera", details.camera},
            {"noise_ratio", details.noiseRatio},
            {"max_drift_nm", nullptr},
            {"fits_per_s", static_cast<double>(statuses.size()) / details.computeSeconds}};
}

void summarizeKept(Result& result, const TableRows& good)
{
    result.summary["kept"] = result.kept().size();
    result.summary["median_photons"] = median(good.numbers("photons"));
    result.summary["median_background"] = median(good.numbers("background"));
    result.summary["median_precision_nm"] = median(lateralPrecision(good));
}

Facts localizeHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const bool isMovie = own.at("kind") == "movie";
    Facts facts;
    const auto addNumber = [&](const char* label, const char* key, const char* unit) {
        if (const double value = numberOrNan(own.value(key, Json())); !std::isnan(value))
            facts.push_back({label, roundedNumber(value) + unit});
    };
    addNumber("Measured precision", "nena_nm", " nm");
    facts.push_back(
        {"Spots",
         concat(groupedNumber(own.at("status_counts").at("ok")), " good fits from ",
                counted(own.at("frames"), isMovie ? "frame" : "region"),
                own.contains("sources") ? concat(" of ", counted(std::ssize(own.at("sources")), "movie")) : "")});
    if (own.contains("blinks"))
        facts.push_back({"Blinks", groupedNumber(own.at("blinks"))});
    if (own.at("kept") != (own.contains("blinks") ? own.at("blinks")
                           : isMovie              ? own.at("status_counts").at("ok")
                                                  : own.at("candidates")))
        facts.push_back({"After the filter", groupedNumber(own.at("kept"))});
    addNumber("Predicted precision", "median_precision_nm", " nm");
    addNumber("Resolution (FRC)", "frc_nm", " nm");
    addNumber("Median photons", "median_photons", "");
    addNumber("Median background", "median_background", " photons a pixel");
    addNumber("Largest drift", "max_drift_nm", " nm");
    addNumber("Spot width", "sigma_nm", " nm");
    if (const Json camera = own.value("camera", Json()); camera.is_object() && camera.at("source") != "job") {
        facts.push_back({camera.at("source") == "file" ? "Camera, from the file" : "Camera, as measured",
                         concat(roundedNumber(camera.at("electrons_per_adu")), " e⁻/ADU, offset ",
                                roundedNumber(camera.at("offset_adu")))});
    }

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
