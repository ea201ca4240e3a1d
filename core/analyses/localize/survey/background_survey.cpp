#include "core/analyses/localize/survey/background_survey.h"

#include "core/analyses/localize/kernel/joint/spot_light.h"
#include "core/analyses/localize/survey/pixels.h"
#include "core/analyses/localize/survey/steady_spots.h"
#include "core/analyses/localize/tasks/background_strength.h"
#include "core/analyses/localize/tasks/frame_fitter.h"
#include "core/engine/pipeline.h"
#include "core/engine/progress.h"

#include <algorithm>

// Measures the light that stays in a movie's frames: stained structure, uneven illumination and hot pixels.
//
// The movie is cut into spans of about 200 frames, or into longer ones if that would be too many to hold. Each half of
// a span gives an image. The rough one is the median of three minima of three frames, which unlike a plain median stays
// clear of the spots in a dense field. A movie has a static background if the two halves' images are correlated, by
// over five standard errors, in some square of 16 pixels.
//
// A spot that never goes dark is in that image too, and steady_spots.cpp takes it out. A site that is often on also
// leaks into the rough image, so the refined one is the mean of 20 frames less their fitted spots. Under a steady
// spot that would be the misfit of its model, so the rough image stands there. All these numbers are tuning choices.

namespace warpfit::localize {
namespace {

using Halves = std::array<Pixels, 2>;

constexpr std::int64_t roughFrames = 9; ///< of each half

std::vector<IndexRange> spansOf(const LocalizeInput& input)
{
    const auto affordable =
        static_cast<std::int64_t>(std::clamp<std::size_t>(16'000'000 / input.series.shape().pixels(), 2, 64));
    const std::int64_t count = std::clamp<std::int64_t>((input.images.count + 100) / 200, 1, affordable);
    std::vector<IndexRange> spans(count);
    for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t first = i * input.images.count / count;
        spans[i] = {input.images.first + first, (i + 1) * input.images.count / count - first};
    }
    return spans;
}

/// Number `i` of `count` frames that are spread evenly over a span.
std::int64_t frameOfSpan(IndexRange span, std::int64_t i, std::int64_t count)
{
    return span.first + (2 * i + 1) * span.count / (2 * count);
}

Pixels medianOfThree(const std::array<Pixels, 3>& images)
{
    return images[0].min(images[1]).max(images[0].max(images[1]).min(images[2]));
}

/// Pixels that are NaN take this quantile of the others.
void fillGaps(Pixels& image, double share)
{
    if (!std::isfinite(image.sum()))
        image = image.isFinite().select(image, std::fmax(pixelQuantile(image, share), 0.0F));
}

Halves lowHalves(const LocalizeInput& input, IndexRange span, const std::stop_token& stop)
{
    Halves halves;
    std::array<Pixels, 3> frames;
    std::array<Pixels, 3> lowest;
    for (std::int64_t i = 0; i < 2 * roughFrames; ++i) {
        throwIfStopped(stop);
        frames.at(i % 3) = SampledImage(input, frameOfSpan(span, i, 2 * roughFrames)).photons(input.setup.camera);
        fillGaps(frames.at(i % 3), 1); // so that a saturated bead is no crater
        if (i % 3 == 2)
            lowest.at(i / 3 % 3) = frames[0].min(frames[1]).min(frames[2]);
        if (i % roughFrames == roughFrames - 1)
            halves.at(i / roughFrames) = medianOfThree(lowest);
    }
    return halves;
}

bool hasStructure(const Halves& halves)
{
    const Eigen::Index side = std::min({Eigen::Index{16}, halves[0].rows(), halves[0].cols()});
    for (Eigen::Index top = 0; top < halves[0].rows(); top += side) {
        for (Eigen::Index left = 0; left < halves[0].cols(); left += side) {
            const auto squareOf = [&](const Pixels& image) {
                const auto part =
                    image.block(std::min(top, image.rows() - side), std::min(left, image.cols() - side), side, side);
                return Pixels(part - part.mean());
            };
            const Pixels a = squareOf(halves[0]);
            const Pixels b = squareOf(halves[1]);
            const float correlation = (a * b).sum() / std::sqrt(a.square().sum() * b.square().sum());
            if (!(correlation * static_cast<float>(side) > 5))
                continue;
            // What passing spots leave behind is smooth, so its pixels are not independent.
            const Pixels noise = a - b;
            const float kinship = (noise.leftCols(side - 1) * noise.rightCols(side - 1)).mean() / noise.square().mean();
            const float redundancy = kinship > 0.2F ? -1.57F / std::log(std::min(kinship, 0.95F)) : 1;
            if (std::atanh(std::min(correlation, 0.9999F)) * static_cast<float>(side) > 5 * std::sqrt(redundancy))
                return true;
        }
    }
    return false;
}

Halves halvesLessSpots(const LocalizeInput& input, IndexRange span, const std::stop_token& stop)
{
    const ImageShape shape = input.series.shape();
    const double middle = static_cast<double>(span.first + span.end() - 1) / 2;
    const StaticBackground rough{{middle}, {input.background.at(middle)}, input.background.hot};
    const std::unique_ptr<SpotKernels> kernels = makeCpuSpotKernels(chosenSimdSet());
    SpotSetup setup = input.setup;
    setup.fitsJointly = true;
    // A background that bleaches gave its rough image from its dimmest frames, whose noise is scaled up with it.
    const SampledImage first(input, span.first);
    setup.detectThreshold *= std::clamp(
        steadyRunsOf(first.batch(), setup.camera, rough.images.front(), rough.hot).front().strength, 1.0F, 2.0F);
    FrameFitter fitter(*kernels, setup, rough);
    const std::int64_t each = std::min<std::int64_t>(span.count / 2, 20);
    Halves halves{Pixels::Zero(shape.height, shape.width), Pixels::Zero(shape.height, shape.width)};
    Pixels steady = Pixels::Constant(shape.height, shape.width, HUGE_VALF);
    for (std::int64_t i = 0; i < 2 * each; ++i) {
        throwIfStopped(stop);
        const SampledImage frame(input, frameOfSpan(span, i, 2 * each));
        const FrameSpots spots = fitter.fit(frame.batch(), middle);
        Pixels light = Pixels::Zero(shape.height, shape.width);
        for (std::size_t spot = 0; spot < spots.rows.size(); ++spot) {
            addSpotLight(valuesOf(light), {0, 0, shape.width, shape.height}, setup.fit.psf, spots.rows[spot],
                         spots.corners[spot].x, spots.corners[spot].y);
        }
        steady = steady.min(light);
        Pixels rest = frame.photons(setup.camera) - light;
        fillGaps(rest, 0.5);
        halves.at(i / each) += rest / static_cast<float>(each);
    }
    if (!(steady > 1).any())
        return halves;
    steady = blurred(steady, 1.5F * setup.fit.psf.sigma);
    const Pixels before = Pixels::Map(rough.images.front().data(), shape.height, shape.width);
    const auto spreadOf = [](const Pixels& image) {
        return pixelQuantile(image, 0.9) - pixelQuantile(image, 0.1) + 1e-6F;
    };
    for (Pixels& half : halves) {
        Pixels standIn =
            before * (spreadOf(half) / spreadOf(before)) + Pixels::Map(rough.hot.data(), shape.height, shape.width);
        standIn += pixelQuantile(half - standIn, 0.5);
        half = (steady.square() > setup.camera.numbers.excessNoise * standIn.max(1.0F)).select(standIn, half);
    }
    return halves;
}

/// The lowest pixels may be a fit's overshoot, so this is no lower than a normal tail would reach.
float darkestLevelOf(const Pixels& image)
{
    return std::max(pixelQuantile(image, 0.001), 2.5F * pixelQuantile(image, 0.05) - 1.5F * pixelQuantile(image, 0.25));
}

void separateHotPixels(StaticBackground& background, const LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    const auto pixelsOf = [&shape](std::vector<float>& image) {
        return Pixels::Map(image.data(), shape.height, shape.width);
    };
    Pixels mean = Pixels::Zero(shape.height, shape.width);
    for (std::vector<float>& image : background.images)
        mean += pixelsOf(image) / static_cast<float>(background.images.size());
    const Pixels hot = hotExcess(mean, input.setup.fit.psf.sigma, input.setup.camera.numbers.excessNoise);
    for (std::vector<float>& image : background.images)
        pixelsOf(image) = (pixelsOf(image) - hot).max(0.0F);
    background.hot.assign(hot.data(), hot.data() + hot.size());
}

/// Has `measure(span)` give the halves of each span, and `finish` make them the background. The first span
/// decides whether there is any, with the last and the middle one in a long movie.
StaticBackground overSpans(const LocalizeInput& input, int threads, const std::function<Halves(IndexRange)>& measure,
                           const std::function<Pixels(const Halves&)>& finish)
{
    const std::vector<IndexRange> spans = spansOf(input);
    std::vector<Halves> measured(spans.size());
    const auto showsStructure = [&](std::size_t i) {
        if (measured[i][0].size() == 0)
            measured[i] = measure(spans[i]);
        return hasStructure(measured[i]);
    };
    const std::size_t last = spans.size() - 1;
    if (!showsStructure(0) && (last < 3 || !showsStructure(last)) && (last < 8 || !showsStructure(last / 2)))
        return {};
    StaticBackground background{std::vector<double>(spans.size()), std::vector<std::vector<float>>(spans.size())};
    parallelFor(std::ssize(spans), threads, [&](std::int64_t i) {
        const Halves halves = measured[i][0].size() > 0 ? std::move(measured[i]) : measure(spans[i]);
        Pixels image = finish(halves);
        image = (image - darkestLevelOf(image)).max(0.0F);
        background.frames[i] = static_cast<double>(spans[i].first + spans[i].end() - 1) / 2;
        background.images[i].assign(image.data(), image.data() + image.size());
    });
    separateHotPixels(background, input);
    return background;
}

} // namespace

StaticBackground roughBackground(const LocalizeInput& input, int threads, const std::stop_token& stop)
{
    if (input.images.count < 2 * roughFrames)
        return {};
    return overSpans(
        input, threads, [&](IndexRange span) { return lowHalves(input, span, stop); },
        [&](const Halves& halves) {
            const Pixels low = halves[0].min(halves[1]); // 1.1 standard deviations below the mean
            return withoutSteadySpots(low + 1.1F * (input.setup.camera.numbers.excessNoise * low.max(0.0F)).sqrt(),
                                      input.setup);
        });
}

StaticBackground refinedBackground(const LocalizeInput& input, int threads, const std::stop_token& stop)
{
    return overSpans(
        input, threads, [&](IndexRange span) { return halvesLessSpots(input, span, stop); },
        [](const Halves& halves) { return Pixels(0.5F * (halves[0] + halves[1])); });
}

} // namespace warpfit::localize
