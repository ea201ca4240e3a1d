#include "core/analyses/xpcs/correlate/movie.h"

#include "core/analyses/xpcs/input/selection.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

/// Photon-counting detectors fill their gaps and dead pixels with the largest value of the type or one less (Eiger), or
/// with −1 or −2 (Pilatus). Corrected frames have NaN there.
bool marksDeadPixel(float value, SampleType stored)
{
    if (stored == SampleType::I32 && (value == -1 || value == -2))
        return true;
    return !std::isfinite(value) || value >= static_cast<float>(largestSample(stored) - 1);
}

/// Looks at eight frames across the movie. A pixel that is marked in all of them is masked.
void probeFrames(Movie& movie)
{
    QMap& qmap = movie.qmap;
    const std::int64_t probes = std::min<std::int64_t>(movie.frames.count, 8);
    std::vector<std::uint8_t> marks(qmap.dynamicBins.size());
    double lit = 0;
    for (std::int64_t probe = 0; probe < probes; ++probe) {
        const std::vector<float> frame =
            movie.images.image(movie.frames.first + probe * (movie.frames.count - 1) / (probes - 1));
        for (std::size_t pixel = 0; pixel < frame.size(); ++pixel) {
            if (qmap.dynamicBins[pixel] != 0 && frame[pixel] != 0) {
                lit += 1;
                marks[pixel] += marksDeadPixel(frame[pixel], movie.images.storedShape().type) ? 1 : 0;
            }
        }
    }
    movie.litShare = lit / static_cast<double>(probes * std::max<std::int64_t>(qmap.pixelCount(), 1));
    for (std::size_t pixel = 0; pixel < marks.size(); ++pixel) {
        if (marks[pixel] == probes)
            qmap.dynamicBins[pixel] = qmap.staticBins[pixel] = 0;
    }
    if (const auto dead = std::ranges::count(marks, probes); dead > 0)
        movie.warnings.push_back(
            concat("Masked ", counted(dead, "pixel"),
                   " that the q-map keeps, but that the detector marks as dead or saturated throughout."));
}

} // namespace

MapFile Movie::emptyFile() const
{
    MapFile file{.path = path,
                 .layout = MapLayout::ApsU,
                 .frames = static_cast<int>(frames.count),
                 .dt = dt,
                 .framesBefore = static_cast<int>(frames.first)};
    qmap.partition.place(file, qmap.filledBins());
    if (file.placing != Placing::Stored)
        file.path = qmap.record.path; // which is what a message about its bins must name
    return file;
}

void Movie::requireFinite(const float* samples, IndexRange numbers) const
{
    constexpr float largest = 1e12F; // whose products still add up within a float
    const std::size_t count = qmap.dynamicBins.size();
    const std::uint32_t* bins = qmap.dynamicBins.data();
    for (std::int64_t image = numbers.first; image < numbers.end(); ++image, samples += count) {
        for (std::size_t pixel = 0; pixel < count; ++pixel) {
            if (!(std::abs(samples[pixel]) <= largest) && bins[pixel] != 0) [[unlikely]] {
                throw InputError(
                    {path.string()},
                    concat("frame ", image + 1, " has ", samples[pixel], " at x = ", pixel % qmap.width,
                           ", y = ", pixel / qmap.width,
                           ", which is no intensity. Mask that pixel in the q-map, or choose other frames."));
            }
        }
    }
}

std::vector<InputRecord> Movie::records(const std::vector<ChecksumPart>& checksums) const
{
    const std::vector<ImageFileInfo> files = images.files();
    std::vector<std::uint64_t> sums(files.size());
    for (const ChecksumPart& part : checksums)
        sums.at(part.file) += part.sum;
    std::vector<InputRecord> all;
    all.reserve(files.size() + 1);
    for (const ImageFileInfo& file : files)
        all.push_back(
            {file.isArray ? file.path : std::filesystem::absolute(file.path), checksumText(sums[all.size()])});
    all.push_back(qmap.record);
    return all;
}

Movie openMovie(const XpcsSpec& spec, const CorrelationSpec& correlation)
{
    const std::vector<Input> inputs = spec.input.resolve();
    Movie movie{.path = inputs.front().path,
                .images = ImageSeries(withChosenPlanes(
                    {openImageFiles(inputs, correlation.dataset, [](const ImageShape&) { return true; })}, {})),
                .dt = spec.selection.dt.value.value_or(1),
                .qmap = QMap::read(correlation)};
    for (const ImageFileInfo& file : movie.images.files())
        movie.warnings.insert(movie.warnings.end(), file.warnings.begin(), file.warnings.end());
    const ImageShape shape = movie.images.shape();
    const std::string name = movie.path.filename();
    if (shape.height != movie.qmap.height || shape.width != movie.qmap.width)
        correlation.qmap.fail(concat("has ", movie.qmap.height, " × ", movie.qmap.width,
                                     " pixels (rows × columns), but the frames of ", name, " have ", shape.height,
                                     " × ", shape.width, "."));
    movie.frames = selectFrames(spec.selection, shape.count, name, movie.warnings);
    probeFrames(movie);
    const auto empty = std::ssize(movie.qmap.partition.cells) - std::ssize(movie.qmap.filledBins());
    if (movie.qmap.pixelCount() == 0)
        correlation.qmap.fail("masks every pixel.");
    if (empty > 0)
        movie.warnings.push_back(concat("Left out ", counted(empty, "bin"), " of the q-map for having no pixels."));
    return movie;
}

} // namespace warpfit::xpcs
