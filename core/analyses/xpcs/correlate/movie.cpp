#include "core/analyses/xpcs/correlate/movie.h"

#include "core/analyses/xpcs/input/selection.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpfit::xpcs {
namespace {

template <class Sample>
bool isBlank(const Sample* samples, const QMap& qmap)
{
    for (std::size_t pixel = 0; pixel < qmap.dynamicBins.size(); ++pixel) {
        if (samples[pixel] != 0 && qmap.dynamicBins[pixel] != 0)
            return false;
    }
    return true;
}

/// Looks at eight frames across the movie, and masks the pixels that are marked as dead in nearly all of them.
/// Photon-counting detectors mark those with the largest value of the type or one less (Eiger), or with −1 or −2
/// (Pilatus), and corrected frames with NaN. Frames that have other negative values have had a dark level subtracted,
/// so −1 is no mark there.
void probeFrames(Movie& movie)
{
    QMap& qmap = movie.qmap;
    const std::int64_t probes = std::min<std::int64_t>(movie.frames.count, 8);
    const auto highest = static_cast<float>(largestSample(movie.images.storedShape().type) - 1);
    std::vector<std::uint8_t> high(qmap.dynamicBins.size());
    std::vector<std::uint8_t> negative(high.size());
    double lit = 0;
    bool isSubtracted = false;
    for (std::int64_t probe = 0; probe < probes; ++probe) {
        const std::vector<float> frame =
            movie.images.image(movie.frames.first + probe * (movie.frames.count - 1) / (probes - 1));
        for (std::size_t pixel = 0; pixel < frame.size(); ++pixel) {
            const float value = qmap.dynamicBins[pixel] != 0 ? frame[pixel] : 0;
            const bool isMark = value == -1 || value == -2;
            lit += value != 0 ? 1 : 0;
            high[pixel] += std::abs(value) < highest ? 0 : 1;
            negative[pixel] += isMark ? 1 : 0;
            isSubtracted = isSubtracted || (value < 0 && !isMark);
        }
    }
    movie.litShare = lit / static_cast<double>(probes * std::max<std::int64_t>(qmap.pixelCount(), 1));
    std::int64_t dead = 0;
    for (std::size_t pixel = 0; pixel < high.size(); ++pixel) {
        if (high[pixel] > probes * 3 / 4 || (negative[pixel] == probes && !isSubtracted)) {
            qmap.dynamicBins[pixel] = qmap.staticBins[pixel] = 0;
            ++dead;
        }
    }
    if (dead > 0)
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

void FrameNotes::add(const FrameNotes& later)
{
    checksums.insert(checksums.end(), later.checksums.begin(), later.checksums.end());
    blank.insert(blank.end(), later.blank.begin(), later.blank.end());
    saturated.insert(saturated.end(), later.saturated.begin(), later.saturated.end());
}

void Movie::examine(const std::uint16_t* samples, std::int64_t image, FrameNotes& notes) const
{
    constexpr std::uint16_t largest = std::numeric_limits<std::uint16_t>::max();
    constexpr std::size_t stretch = 256; // a loop of a known length is vectorised
    if (isBlank(samples, qmap))
        notes.blank.push_back(image + 1);
    const std::size_t count = qmap.dynamicBins.size();
    for (std::size_t first = 0; first < count; first += stretch) {
        std::uint16_t hits = first + stretch <= count ? 0 : 1;
        if (hits == 0) {
            for (std::size_t i = 0; i < stretch; ++i)
                hits += samples[first + i] == largest ? 1 : 0;
        }
        for (std::size_t pixel = first; hits > 0 && pixel < std::min(first + stretch, count); ++pixel) {
            if (samples[pixel] == largest && qmap.dynamicBins[pixel] != 0) {
                notes.saturated.push_back(image + 1);
                return;
            }
        }
    }
}

void Movie::examine(const float* samples, std::int64_t image, FrameNotes& notes) const
{
    constexpr float largest = 1e12F; // whose products still add up within a float
    if (isBlank(samples, qmap))
        notes.blank.push_back(image + 1);
    const std::size_t count = std::ranges::count(badFrames, image + 1) > 0 ? 0 : qmap.dynamicBins.size();
    for (std::size_t pixel = 0; pixel < count; ++pixel) {
        if (!(std::abs(samples[pixel]) <= largest) && qmap.dynamicBins[pixel] != 0) [[unlikely]] {
            throw InputError({path.string()},
                             concat("frame ", image + 1, " has ", samples[pixel], " at x = ", pixel % qmap.width,
                                    ", y = ", pixel / qmap.width,
                                    ", which is no intensity. Mask that pixel in the q-map, or leave out the frame."));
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
                .qmap = QMap::read(correlation),
                .badFrames = spec.selection.badFrames.value};
    for (const ImageFileInfo& file : movie.images.files())
        movie.warnings.insert(movie.warnings.end(), file.warnings.begin(), file.warnings.end());
    const ImageShape shape = movie.images.shape();
    const std::string name = movie.path.filename();
    if (shape.height != movie.qmap.height || shape.width != movie.qmap.width)
        correlation.qmap.fail(concat("has ", movie.qmap.height, " × ", movie.qmap.width,
                                     " pixels (rows × columns), but the frames of ", name, " have ", shape.height,
                                     " × ", shape.width, "."));
    movie.frames = selectFrames(spec.selection, {0, shape.count}, name, movie.warnings);
    probeFrames(movie);
    const auto empty = std::ssize(movie.qmap.partition.cells) - std::ssize(movie.qmap.filledBins());
    if (movie.qmap.pixelCount() == 0)
        correlation.qmap.fail("masks every pixel.");
    if (empty > 0)
        movie.warnings.push_back(concat("Left out ", counted(empty, "bin"), " of the q-map for having no pixels."));
    return movie;
}

} // namespace warpfit::xpcs
