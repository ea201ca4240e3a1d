#include "core/analyses/localize/calibrate/camera_maps.h"

#include "core/analyses/localize/input/localize_input.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/io/images/npy.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// Per-pixel camera calibration by photon transfer (Huang et al. 2013). The offset and the read-noise variance are each
// pixel's mean and variance in the dark. Shot noise makes the variance grow linearly with the mean, so each lit movie
// gives a gain in ADU per electron:
//   gain = (lit variance − dark variance)/(lit mean − dark mean).
// Lamp flicker is first removed from the lit variance by regressing each pixel on the frame's mean. The movies' gains
// are averaged with inverse-variance weights, using Var(s²) = 2σ⁴/n for the variance of n normal samples. With w a
// pixel's total weight and τ² the moment estimate of the true variance between pixels, its gain then moves toward the
// mean by the fraction 1/(1 + τ²·w), but by at most two standard errors. This is the limited-translation estimator of
// Efron and Morris 1972.
//
// Two cut-offs are tuning choices. A movie is left out unless light adds over half the dark variance to the median
// pixel, and a pixel whose gain is under a tenth of the mean counts as unmeasured.

namespace warpfit::localize {
namespace {

constexpr std::int64_t minFrames = 10;

/// Each pixel's mean and variance over a movie that was taken in steady light or in the dark.
struct Exposure {
    std::int64_t frames = 0;
    Numbers mean; ///< NaN where it was saturated, or not a number
    Numbers variance;
};

/// Accumulates the sums for each pixel's mean, variance and covariance with the frame's mean. Values are taken relative
/// to the first frame, to avoid cancellation.
class PixelSums {
public:
    PixelSums(std::vector<float> first, float saturationAdu)
        : m_first(std::move(first)), m_saturationAdu(saturationAdu), m_pixels(m_first.size())
    {
    }

    void add(std::span<const float> adu, int threads)
    {
        const std::size_t count = m_first.size();
        Numbers levels(adu.size() / count);
        parallelFor(std::ssize(levels), threads, [&](std::int64_t frame) {
            double sum = 0;
            for (std::size_t i = 0; i < count; ++i) {
                const float change = adu[frame * count + i] - m_first[i];
                sum += std::isfinite(change) ? change : 0.0F;
            }
            levels[frame] = sum / static_cast<double>(count);
        });
        constexpr std::size_t band = 4096;
        parallelFor(static_cast<std::int64_t>(divideUp(count, band)), threads, [&](std::int64_t number) {
            for (std::size_t frame = 0; frame < levels.size(); ++frame) {
                for (std::size_t i = number * band; i < std::min((number + 1) * band, count); ++i) {
                    const float value = adu[frame * count + i];
                    m_pixels[i].add(value < m_saturationAdu ? value - m_first[i] : NAN, levels[frame]);
                }
            }
        });
        for (const double level : levels)
            m_levels.add(level, level);
        m_frames += std::ssize(levels);
    }

    /// A lamp's flicker moves all pixels together. For a lit movie that part is taken out of the variance.
    [[nodiscard]] Exposure exposure(bool isLit) const
    {
        const auto n = static_cast<double>(m_frames);
        const double levelSquares = m_levels.squares - square(m_levels.sum) / n;
        const bool isSteadied = isLit && levelSquares > 0;
        Exposure found{m_frames};
        for (std::size_t i = 0; i < m_pixels.size(); ++i) {
            const Sums& pixel = m_pixels[i];
            const double flicker =
                isSteadied ? square(pixel.products - pixel.sum * m_levels.sum / n) / levelSquares : 0;
            found.mean.push_back(m_first[i] + pixel.sum / n);
            found.variance.push_back(std::max(pixel.squares - square(pixel.sum) / n - flicker, 0.0) /
                                     (n - (isSteadied ? 2 : 1)));
        }
        return found;
    }

private:
    struct Sums {
        double sum = 0;
        double squares = 0;
        double products = 0;

        void add(double value, double level)
        {
            sum += value;
            squares += value * value;
            products += value * level;
        }
    };

    std::vector<float> m_first;
    float m_saturationAdu;
    std::vector<Sums> m_pixels;
    Sums m_levels;
    std::int64_t m_frames = 0;
};

Exposure measure(const ImageSeries& series, IndexRange frames, bool isLit, const CameraCalibrationSpec& spec,
                 RunContext& context, Result& result)
{
    const ImageShape shape = series.shape();
    const std::string file = series.files().front().path.string();
    if (frames.count < minFrames)
        throw InputError({file}, concat("it gives ", counted(frames.count, "frame"),
                                        ", but a pixel's variance needs at least ", minFrames, ", and better 1,000."));
    float saturation = infinity;
    if (isLit)
        saturation = static_cast<float>(spec.saturationAdu ? *spec.saturationAdu : saturationOf(series));
    PixelSums sums(series.image(frames.first), saturation);
    context.progress().begin(isLit ? "Measuring lit frames" : "Measuring dark frames", "frames", frames.count);
    const auto atOnce = std::clamp<std::int64_t>((1 << 22) / static_cast<std::int64_t>(shape.pixels()), 1, 64);
    std::vector<std::uint64_t> checksums(series.files().size());
    std::vector<std::byte> samples;
    std::vector<float> adu;
    for (std::int64_t first = frames.first; first < frames.end(); first += atOnce) {
        throwIfStopped(context.stopToken());
        const IndexRange some{first, std::min(atOnce, frames.end() - first)};
        samples.resize(some.count * shape.imageBytes());
        adu.resize(some.count * shape.pixels());
        std::vector<ChecksumPart> parts;
        series.read(some, samples, &parts);
        for (const ChecksumPart& part : parts)
            checksums[part.file] += part.sum;
        convertSamples(samples, shape.type, std::as_writable_bytes(std::span(adu)), SampleType::F32);
        sums.add(adu, context.performance().threads);
        context.progress().setDone(some.end() - frames.first);
    }
    std::ranges::copy(recordsOf(series, checksums), std::back_inserter(result.inputs));
    Exposure exposure = sums.exposure(isLit);
    const auto bad = std::ranges::find_if(exposure.mean, [](double mean) { return !std::isfinite(mean); });
    if (const auto at = bad - exposure.mean.begin(); !isLit && bad != exposure.mean.end())
        throw InputError({file}, concat("the pixel in row ", at / shape.width, ", column ", at % shape.width,
                                        " is not always a finite number."));
    return exposure;
}

/// The weighted slope, through the dark point, of each pixel's variance against its mean.
class GainFit {
public:
    explicit GainFit(const Exposure& dark) : m_dark(dark), m_weights(dark.mean.size()), m_sums(dark.mean.size()) {}

    /// Adds a lit movie. Returns false, and ignores it, if it is too dim or saturated to give a gain.
    bool add(const Exposure& lit)
    {
        Numbers gains(lit.mean.size());
        Numbers excess(lit.mean.size());
        for (std::size_t i = 0; i < gains.size(); ++i) {
            excess[i] = lit.variance[i] - m_dark.variance[i];
            gains[i] = excess[i] / (lit.mean[i] - m_dark.mean[i]);
        }
        const double typical = median(gains);
        if (std::isnan(typical) || typical <= 0 || median(excess) <= 0.5 * median(m_dark.variance))
            return false;
        for (std::size_t i = 0; i < gains.size(); ++i) {
            // The weights use the expected variance, because weights from the measured one would favour low gains.
            const double signal = lit.mean[i] - m_dark.mean[i];
            const double noise = 2 * square(m_dark.variance[i] + typical * signal) / static_cast<double>(lit.frames) +
                                 2 * square(m_dark.variance[i]) / static_cast<double>(m_dark.frames);
            if (signal > 0 && std::isfinite(gains[i])) {
                m_weights[i] += square(signal) / noise;
                m_sums[i] += square(signal) / noise * gains[i];
            }
        }
        return true;
    }

    struct Gains {
        Numbers values;
        double relativeError = 0;    ///< of the median pixel's gain, before shrinkage
        std::int64_t unmeasured = 0; ///< the number of pixels that are given the mean gain
    };

    /// The error of one pixel's gain is often larger than the true spread between pixels. Each gain is therefore shrunk
    /// toward the mean, but by no more than two standard errors (Efron and Morris 1972).
    [[nodiscard]] Gains gains() const
    {
        const double mean = std::accumulate(m_sums.begin(), m_sums.end(), 0.0) /
                            std::accumulate(m_weights.begin(), m_weights.end(), 0.0);
        double excess = 0;
        double weight = 0;
        for (std::size_t i = 0; i < m_sums.size(); ++i) {
            excess += m_weights[i] > 0 ? m_weights[i] * square(m_sums[i] / m_weights[i] - mean) - 1 : 0;
            weight += m_weights[i];
        }
        const double spread = std::max(excess / weight, 0.0);
        Gains found{.relativeError = 1 / std::sqrt(median(m_weights)) / mean};
        for (std::size_t i = 0; i < m_sums.size(); ++i) {
            const double own = m_sums[i] / m_weights[i];
            const bool isMeasured = own > 0.1 * mean;
            const double most = 2 / std::sqrt(m_weights[i]);
            found.values.push_back(
                isMeasured ? own + std::clamp((mean - own) / (1 + spread * m_weights[i]), -most, most) : mean);
            found.unmeasured += isMeasured ? 0 : 1;
        }
        return found;
    }

private:
    const Exposure& m_dark;
    Numbers m_weights;
    Numbers m_sums;
};

void addMap(Result& result, const std::string& name, const char* unit, Numbers values, const ImageShape& frame)
{
    result.summary["median_" + name] = median(values);
    result.arrays[name] = {
        {static_cast<std::uint64_t>(frame.height), static_cast<std::uint64_t>(frame.width)}, std::move(values), unit};
    result.files[name + ".npy"] = [name, frame](const FileWriting& to) {
        const Numbers& all = to.result.arrays.at(name).values;
        const std::vector<float> map(all.begin(), all.end());
        writeNpy(to.file, {1, frame.height, frame.width}, std::as_bytes(std::span(map)));
    };
}

} // namespace

std::vector<std::string> CameraCalibrationTask::extraFiles() const
{
    std::vector<std::string> names{"offset_adu.npy", "variance_adu2.npy"};
    if (m_spec.lit)
        names.emplace_back("adu_per_electron.npy");
    return names;
}

AnalysisOutput CameraCalibrationTask::run(RunContext& context) const
{
    context.progress().announce("Opening");
    const Stopwatch clock;
    context.dispatcher().stayOnHost("measuring a camera is bound by reading");
    std::vector<std::string> warnings;
    const ImageSeries darkSeries =
        openSeries(m_spec.dark, m_spec.dark.input.resolve(), !m_spec.dark.input.isPlural, warnings);
    const ImageShape frame = darkSeries.shape();
    context.requireMemory(static_cast<double>(frame.pixels()) * 14 * sizeof(double),
                          concat("measuring frames of ", frame.sizeText(), " pixels"));
    AnalysisOutput output{.result = {.summary = {{"kind", "camera_maps"}}}};
    Result& result = output.result;
    std::vector<std::string> sources;
    Integers frames;
    Numbers means;
    Numbers variances;
    const auto note = [&](const ImageSeries& series, const Exposure& exposure) {
        sources.push_back(series.files().front().path.filename().string());
        frames.push_back(exposure.frames);
        means.push_back(median(exposure.mean));
        variances.push_back(median(exposure.variance));
        output.items += exposure.frames;
    };
    Exposure dark =
        measure(darkSeries, chosenImages(m_spec.dark, frame.count, warnings), false, m_spec, context, result);
    note(darkSeries, dark);
    GainFit fit(dark);
    bool hasLight = false;
    for (const Input& input : m_spec.lit ? m_spec.lit->resolve() : std::vector<Input>()) {
        const ImageSeries series = openSeries(m_spec.dark, {input}, !m_spec.lit->isPlural, warnings);
        if (series.shape().sizeText() != frame.sizeText())
            throw InputError({input.path.string()},
                             concat("its frames are ", series.shape().sizeText(), " pixels, but the dark ones are ",
                                    frame.sizeText(), "."),
                             "lit");
        const Exposure lit = measure(series, {0, series.shape().count}, true, m_spec, context, result);
        note(series, lit);
        if (fit.add(lit))
            hasLight = true;
        else
            warnings.push_back(concat(input.path.string(),
                                      " is saturated, or hardly brighter than the dark frames, and was left out."));
    }
    if (m_spec.lit && !hasLight)
        m_spec.lit->fail("names no movie that is brighter than the dark frames in input, and not saturated.");
    if (hasLight) {
        GainFit::Gains gains = fit.gains();
        if (gains.unmeasured > 0)
            warnings.push_back(concat("The gain of ", counted(gains.unmeasured, "pixel"),
                                      " could not be measured, and is given as the mean."));
        result.summary["gain_relative_se"] = gains.relativeError;
        addMap(result, "adu_per_electron", "ADU/e⁻", std::move(gains.values), frame);
    }
    addMap(result, "offset_adu", "ADU", std::move(dark.mean), frame);
    addMap(result, "variance_adu2", "ADU²", std::move(dark.variance), frame);
    result.table = {{{"source", "", Labels::of({sources.begin(), sources.end()})},
                     {"frames", "", frames},
                     {"mean_adu", "ADU", means},
                     {"variance_adu2", "ADU²", variances}}};
    context.progress().warn(warnings);
    output.computeSeconds = clock.seconds();
    return output;
}

Facts cameraHeadline(const Json& summary)
{
    Facts facts{{"Median offset", roundedNumber(summary.at("median_offset_adu"), 4) + " ADU"},
                {"Median variance", roundedNumber(summary.at("median_variance_adu2")) + " ADU²"}};
    std::string keys = "offset_adu, variance_adu2";
    if (summary.contains("median_adu_per_electron")) {
        facts.push_back(
            {"Median gain", concat(roundedNumber(summary.at("median_adu_per_electron")), " ADU/e⁻; each pixel's to ",
                                   roundedNumber(100 * numberOrNan(summary.at("gain_relative_se")), 2), "%")});
        keys += ", adu_per_electron";
    }
    facts.push_back({"To use", concat("each .npy file is the map for the camera key of its name: ", keys)});
    return facts;
}

} // namespace warpfit::localize
