#include "core/analyses/localize/input/movie_input.h"

#include "core/base/text.h"
#include "core/io/files/numbered_files.h"
#include "core/io/images/tiff/split_movie.h"

#include <algorithm>
#include <cmath>

namespace warpfit::localize {
namespace {

void warnOfRestOfSet(const std::filesystem::path& file, std::vector<std::string>& warnings)
{
    std::vector<std::filesystem::path> rest = restOfNumberedSet(file);
    removeOtherPositions(file, rest);
    std::ranges::sort(rest, inNaturalOrder);
    if (!rest.empty()) {
        warnings.push_back(concat(file.filename().string(),
                                  " seems to be one of a numbered set. Not read: ", someFileNames(rest),
                                  ". To read them as one movie, give input a list or a pattern with *."));
    }
}

MovieFiles openMovieFiles(const ImageSpec& spec, std::vector<Input> inputs, bool isNamedAlone,
                          std::vector<std::string>& warnings)
{
    bool isSplit = false;
    if (isNamedAlone && inputs.size() == 1 && !inputs.front().array) {
        const std::filesystem::path named = inputs.front().path;
        const std::size_t earlier = warnings.size();
        const std::vector<std::filesystem::path> parts =
            filesOfMovie(named, spec.planes.position.has_value(), warnings);
        inputs.assign(parts.begin(), parts.end());
        isSplit = parts.size() > 1;
        if (!isSplit && warnings.size() == earlier)
            warnOfRestOfSet(named, warnings);
    } else if (inputs.size() > 1) {
        // The first stays, so that there is a file to read or to refuse.
        const auto isSkipped = [&](const Input& one) { return !one.array && skipsUnstartedPart(one.path, warnings); };
        inputs.erase(std::remove_if(inputs.begin() + 1, inputs.end(), isSkipped), inputs.end());
    }
    MovieFiles movie{openImageFiles(inputs, spec.dataset, std::bind_front(isMovie, spec.kind)), isSplit};
    for (const auto& file : movie.files)
        warnings.insert(warnings.end(), file->info().warnings.begin(), file->info().warnings.end());
    return movie;
}

} // namespace

bool looksLikeMovie(const ImageShape& shape)
{
    return std::max(shape.width, shape.height) > largestRegion;
}

bool isMovie(ImageKind kind, const ImageShape& shape)
{
    return kind == ImageKind::Auto ? looksLikeMovie(shape) : kind == ImageKind::Movie;
}

ImageSeries openSeries(const ImageSpec& spec, const std::vector<Input>& inputs, bool isNamedAlone,
                       std::vector<std::string>& warnings)
{
    return ImageSeries(withChosenPlanes(openMovieFiles(spec, inputs, isNamedAlone, warnings), spec.planes));
}

double pixelSizeOf(const ImageSeries& series)
{
    const auto refusal = [](const ImageFileInfo& file, const std::string& cause) {
        return InputError({file.path.string()},
                          concat(cause, ". Give ", pixelSizeKey, ", the side of a pixel in the sample."), pixelSizeKey);
    };
    const std::vector<ImageFileInfo> files = series.files();
    std::optional<double> pixelNm;
    for (const ImageFileInfo& file : files) {
        const std::optional<double>& its = file.camera.pixelNm;
        if (!file.camera.pixelFault.empty())
            throw refusal(file, file.camera.pixelFault);
        constexpr double rounding = 1e-4; // of a size that is stored as a resolution
        if (pixelNm && its && std::abs(*its / *pixelNm - 1) > rounding)
            throw refusal(file,
                          concat("its pixels are ", *its, " nm, but those of an earlier file are ", *pixelNm, " nm"));
        pixelNm = pixelNm ? pixelNm : its;
    }
    if (!pixelNm)
        throw refusal(files.front(), "it does not say how large its pixels are");
    return *pixelNm;
}

double saturationOf(const ImageSeries& series)
{
    const double largest = largestSample(series.storedShape().type);
    std::optional<int> bits;
    std::optional<double> unpacked;
    for (const ImageFileInfo& file : series.files()) {
        if (unpacked && file.saturation && file.saturation != unpacked) {
            throw InputError({file.path.string()},
                             concat("its pixels saturate at ", *file.saturation, ", but those of an earlier file at ",
                                    *unpacked, ". Give camera.saturation_adu."),
                             "camera.saturation_adu");
        }
        unpacked = unpacked ? unpacked : file.saturation;
        const std::optional<int>& its = file.camera.bitDepth;
        if (bits && its && *its != *bits && std::isfinite(largest)) {
            throw InputError({file.path.string()},
                             concat("its bit depth is ", *its, ", but that of an earlier file is ", *bits,
                                    ". Give camera.saturation_adu."),
                             "camera.saturation_adu");
        }
        bits = bits ? bits : its;
    }
    if (unpacked)
        return *unpacked;
    return bits && std::isfinite(largest) ? std::min(largest, std::ldexp(1.0, *bits) - 1) : largest;
}

Json movieFacts(const std::filesystem::path& file, const Json& datasets)
{
    std::vector<std::string> warnings;
    MovieFiles movie = openMovieFiles({}, {file}, true, warnings);
    const MovieAxes axes = axesOf(movie);
    for (const auto& part : movie.files) {
        if (const ImageFileInfo& info = part->info(); info.layout && !info.layout->ambiguity.empty())
            warnings.push_back(
                concat(info.path.string(), ": ", info.layout->ambiguity, " A job needs data.pages_as_frames."));
    }
    const ImageSeries series(withChosenPlanes(std::move(movie), axes.firstChoice));
    const ImageShape& shape = series.storedShape();
    const ImageFileInfo info = series.files().front();
    if (!info.camera.pixelFault.empty())
        warnings.push_back(
            concat(info.path.string(), ": ", info.camera.pixelFault, ". A job needs ", pixelSizeKey, "."));
    Json facts{{"format", info.format},
               {"read_as", looksLikeMovie(shape) ? "movie" : "rois"},
               {"frames", shape.count},
               {"channels", axes.channels},
               {"positions", axes.positions},
               {"slices", axes.slices},
               {"height", shape.height},
               {"width", shape.width},
               {"dtype", sampleName(shape.type)},
               {"bit_depth", orNull(info.camera.bitDepth)},
               {"pixel_size_nm", orNull(info.camera.pixelNm)},
               {"dataset", info.dataset.empty() ? Json() : Json(info.dataset)},
               {"datasets", datasets},
               {"warnings", warnings}};
    for (const auto& [key, number] : {std::pair("data.channel", axes.firstChoice.channel),
                                      {"data.position", axes.firstChoice.position},
                                      {"data.slice", axes.firstChoice.slice}}) {
        if (number)
            facts["suggested"][key] = *number;
    }
    return facts;
}

} // namespace warpfit::localize
