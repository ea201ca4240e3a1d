#include "core/analyses/xpcs/correlate/q_map.h"

#include "core/analyses/xpcs/input/hdf5_fields.h"
#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/io/images/image_series.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace warpfit::xpcs {
namespace {

/// Throws at `place` unless each value is a whole number from 0 to `most`.
template <class Value>
std::vector<std::uint32_t> binNumbers(const std::vector<Value>& values, int width, double most, const Place& place,
                                      const std::string& what, const std::string& limit)
{
    const auto wrong = std::ranges::find_if(
        values, [most](double value) { return value < 0 || value > most || value != std::floor(value); });
    if (wrong != values.end()) {
        const auto pixel = wrong - values.begin();
        throw InputError(place, concat(what, " has ", *wrong, " at x = ", pixel % width, ", y = ", pixel / width,
                                       ", but must hold 0 for a masked pixel or the number of a bin", limit, "."));
    }
    return {values.begin(), values.end()};
}

QMap ofLabelImage(const LabelImageSpec& spec)
{
    const Input input = spec.image.resolve().front();
    const ImageSeries image(input.array ? imagesOfArray(input.path, *input.array) : openImageFile(input.path));
    const ImageShape shape = image.shape();
    if (shape.count != 1)
        spec.image.fail(concat("has ", shape.count, " images, but must be one."));
    const Numbers& qs = spec.qs.value;
    std::vector<Bin> bins(qs.size());
    for (std::size_t bin = 0; bin < qs.size(); ++bin)
        bins[bin] = {qs[bin], spec.phis.value.empty() ? 0 : spec.phis.value[bin]};
    const std::vector<std::uint32_t> labels =
        binNumbers(image.image(0), shape.width, static_cast<double>(qs.size()), {input.path.string()}, "the image",
                   concat(", and qmap.q has ", counted(std::ssize(qs), "value")));
    return {shape.height, shape.width, labels, labels, Partition::of(bins), {input.fullName()}};
}

QMap ofSimpleMask(const std::filesystem::path& path)
{
    if (sniffFormat(path) != FileFormat::Hdf5)
        throw InputError({path.string()}, "a qmap that is one file must be pySimpleMask's HDF5. For an image of bin "
                                          "numbers, write qmap: {image: FILE, q: [...]}.");
    const Hdf5Fields fields(path);
    const std::string group = fields.has("/xpcs/qmap/dynamic_roi_map") ? "/xpcs/qmap" : "/qmap";
    const std::string name = group + "/dynamic_roi_map";
    const Numbers dynamic = fields.required(name, "the bin of each pixel");
    const std::vector<hsize_t> shape = fields.shape(name);
    if (shape.size() != 2)
        fields.fail(concat(name, " has ", counted(std::ssize(shape), "dimension"), ", but must be an image."));
    QMap qmap{.height = static_cast<int>(shape[0]),
              .width = static_cast<int>(shape[1]),
              .partition = Partition::read(fields, group),
              .record = {Input(path).fullName()}};
    const std::size_t bins = qmap.partition.cells.size();
    qmap.dynamicBins = binNumbers(dynamic, qmap.width, static_cast<double>(bins), {path.string()}, name,
                                  concat(", of which there are ", bins));
    const std::string other = group + "/static_roi_map";
    if (fields.has(other) && fields.shape(other) != shape)
        fields.fail(concat(other, " has another shape than ", name, "."));
    qmap.staticBins = binNumbers(fields.numbers(other), qmap.width, 1e9, {path.string()}, other, "");
    if (std::ranges::all_of(qmap.staticBins, std::logical_not()))
        qmap.staticBins = qmap.dynamicBins;

    std::unordered_map<std::uint32_t, std::uint32_t> dynamicOf;
    for (std::size_t pixel = 0; pixel < dynamic.size(); ++pixel) {
        std::uint32_t& coarse = qmap.dynamicBins[pixel];
        std::uint32_t& fine = qmap.staticBins[pixel];
        if (coarse == 0 || fine == 0)
            coarse = fine = 0;
        else if (const std::uint32_t first = dynamicOf.try_emplace(fine, coarse).first->second; first != coarse)
            fields.fail(concat(
                "static bin ", fine, " has pixels in the dynamic bins ", first, " and ", coarse,
                ", but must lie within one. Make the number of static bins a multiple of that of the dynamic ones."));
    }
    return qmap;
}

} // namespace

QMap QMap::read(const CorrelationSpec& spec)
{
    QMap qmap = spec.labelImage ? ofLabelImage(*spec.labelImage) : ofSimpleMask(spec.qmap.oneFile("q-map"));
    qmap.record.checksum = checksumText(checksumOf(std::as_bytes(std::span(qmap.dynamicBins)), 0) +
                                        checksumOf(std::as_bytes(std::span(qmap.staticBins)), 1));
    return qmap;
}

std::int64_t QMap::pixelCount() const
{
    return std::ssize(dynamicBins) - std::ranges::count(dynamicBins, 0);
}

std::vector<int> QMap::filledBins() const
{
    std::vector<bool> isFilled(partition.cells.size() + 1);
    for (const std::uint32_t bin : dynamicBins)
        isFilled[bin] = true;
    std::vector<int> bins;
    for (int bin = 0; bin < std::ssize(partition.cells); ++bin) {
        if (isFilled[bin + 1])
            bins.push_back(bin);
    }
    return bins;
}

} // namespace warpfit::xpcs
