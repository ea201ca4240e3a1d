#include "core/analyses/localize/survey/camera_survey.h"

#include "core/analyses/localize/input/camera_input.h"
#include "core/analyses/localize/survey/noise_line.h"
#include "core/analyses/localize/survey/pixels.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

#include <bit>

// Turns the noise line into a gain and an offset. If the true photons are a·(n − o), where n are those of the present
// numbers, then with the excess noise factor F and the read noise's variance r,
//   variance(n) = (F/a)·(n − o) + r.
// So the slope gives a, and the level then gives o. Where the job gives no read noise, o comes out low by its variance,
// which is just how the likelihood wants it. Where the slope is uncertain and the offset is known, the level gives a.
//
// The present numbers stand if the level is within 10% and three standard errors, and the slope within 15% and four.

namespace warpfit::localize {
namespace {

double medianOf(const std::vector<float>& map, const PixelProperty& property)
{
    return map.empty() ? property.constant : median(map);
}

/// The line, against what the camera's present numbers predict.
struct Prediction {
    explicit Prediction(const LocalizeInput& input)
        : excess(input.setup.camera.numbers.excessNoise),
          readVariance(excess * medianOf(input.setup.camera.varianceMap, input.setup.camera.numbers.variance)),
          photonsPerAdu(medianOf(input.setup.camera.gainMap, input.setup.camera.numbers.photonsPerAdu)),
          offsetAdu(medianOf(input.setup.camera.offsetMap, input.setup.camera.numbers.offsetAdu)),
          isNoiseInAdu(input.spec.camera.isNoiseVariance)
    {
    }

    [[nodiscard]] double levelOf(const NoiseLine& line) const { return excess * line.middle + readVariance; }
    [[nodiscard]] bool hasLevelOf(const NoiseLine& line) const
    {
        return std::abs(line.level - levelOf(line)) < 0.1 * levelOf(line) + 0.05 + 3 * line.levelError;
    }
    [[nodiscard]] bool hasSlopeOf(const NoiseLine& line) const
    {
        return std::abs(line.slope - excess) < 0.15 * excess + 4 * line.slopeError + line.leakError;
    }
    /// The offset in ADU, if the true photons are `scale` times the present ones.
    [[nodiscard]] double offsetOf(const NoiseLine& line, double scale) const
    {
        const double shotVariance = line.level - readVariance / (isNoiseInAdu ? 1 : square(scale));
        return offsetAdu + (line.middle - shotVariance * scale / excess) / photonsPerAdu;
    }
    /// That scale, if the present offset is right.
    [[nodiscard]] double scaleByLevel(const NoiseLine& line) const
    {
        const double shot = excess * line.middle;
        if (isNoiseInAdu)
            return shot / (line.level - readVariance);
        return (shot + std::sqrt(square(shot) + 4 * line.level * readVariance)) / (2 * line.level);
    }

    double excess;
    double readVariance;
    double photonsPerAdu;
    double offsetAdu;
    bool isNoiseInAdu;
};

double relativeErrorOf(const NoiseLine& line)
{
    return line.slope > 0 ? line.wholeSlopeError() / line.slope : HUGE_VAL;
}

std::string wrongNoiseText(const LocalizeInput& input, double noiseRatio, const NoiseLine& line)
{
    std::string text = concat("The noise variance is ", roundedNumber(noiseRatio, 2),
                              " times what the camera's numbers predict, so photons and errors may be off. Check "
                              "camera.electrons_per_adu and camera.offset_adu");
    if (!line.hasNoise || relativeErrorOf(line) > 1.0 / 3)
        return text + ".";
    const Prediction predicted(input);
    const double scale = predicted.excess / line.slope;
    return concat(text, ": the data give ", roundedNumber(scale * predicted.photonsPerAdu * input.spec.camera.emGain),
                  " and ", roundedNumber(predicted.offsetOf(line, scale)), ".");
}

bool isFarOff(double ratio)
{
    return ratio < 1 / 1.5 || ratio > 1.5;
}

/// Returns how many times the present photons the true ones are.
double measuredScale(LocalizeInput& input, const Prediction& predicted, const NoiseLine& line)
{
    const double error = relativeErrorOf(line);
    if (error <= 1.0 / 3) {
        if (error > 0.05) {
            input.warnings.push_back(
                concat("The gain was measured to only ±", roundedNumber(100 * error, 2),
                       "%, and so were the photons. Give camera.electrons_per_adu if you know it."));
        }
        return predicted.excess / line.slope;
    }
    if (const double scale = predicted.scaleByLevel(line);
        input.spec.camera.offsetAdu.isGiven && scale > 0 && line.middle > 0) {
        input.warnings.emplace_back(
            "The data have too little contrast to show the gain, so it was taken from the noise of "
            "the background and the offset. Give camera.electrons_per_adu if you know it.");
        return scale;
    }
    throw InputError({input.series.files().front().path.string()},
                     concat("its pixels are not photon counts, and ",
                            line.hasSharpSpots ? "its spots are too narrow for their pixels" : "it has too few spots",
                            " to measure the camera by. Give camera.electrons_per_adu and camera.offset_adu."),
                     "camera.electrons_per_adu");
}

} // namespace

void measureSaturation(LocalizeInput& input)
{
    if (input.series.storedShape().type != SampleType::U16)
        return;
    const auto pixels = static_cast<std::int64_t>(input.series.shape().pixels());
    float highest = 0;
    std::int64_t atHighest = 0;
    for (std::int64_t turn = 0; turn < std::min<std::int64_t>({input.images.count, 2 + 1'000'000 / pixels, 2000});
         ++turn) {
        const Pixels adu =
            photonsOf(SampledImage(input, input.images.first + spreadOut(turn, input.images.count)).batch(), 0, {});
        const float top = adu.maxCoeff<Eigen::PropagateNaN>();
        if (std::isnan(top))
            return;
        if (top >= highest)
            atHighest = (top > highest ? 0 : atHighest) + (adu == top).count();
        highest = std::max(highest, top);
    }
    CameraView& camera = input.setup.camera.numbers;
    if (atHighest >= 3 && highest >= 255 && highest < camera.saturationAdu &&
        std::has_single_bit(static_cast<unsigned>(highest) + 1))
        input.spec.camera.saturationAdu = camera.saturationAdu = highest;
}

void measureCamera(LocalizeInput& input, const std::stop_token& stop)
{
    CameraSpec& camera = input.spec.camera;
    const bool isKnown = camera.gain.isGiven && camera.offsetAdu.isGiven;
    const Prediction predicted(input);
    const auto isAsPredicted = [&](const NoiseLine& line) {
        return predicted.hasLevelOf(line) && predicted.hasSlopeOf(line);
    };
    const auto isEnough = [&](const NoiseLine& line) {
        return isKnown || (isAsPredicted(line) && line.slopeError < 0.06 * predicted.excess) ||
               (camera.gain.isGiven && line.levelError < 0.03 * line.level);
    };
    const NoiseLine line = measureNoiseLine(input, isEnough, stop);
    if (!isKnown)
        input.cameraSource = CameraSource::Measured;
    if (!line.hasNoise)
        return;
    const double slopeRatio = line.slope / predicted.excess;
    const double levelRatio = line.level / predicted.levelOf(line);
    // A movie's level is checked on all its frames, as they are fitted.
    if (camera.gain.isGiven && isFarOff(slopeRatio) && !predicted.hasSlopeOf(line) && relativeErrorOf(line) < 0.15)
        input.noiseProblem = wrongNoiseText(input, slopeRatio, line);
    else if (isKnown && !input.isMovie && isFarOff(levelRatio) && !predicted.hasLevelOf(line))
        input.noiseProblem = wrongNoiseText(input, levelRatio, line);
    if (isKnown || (camera.gain.isGiven ? predicted.hasLevelOf(line) : isAsPredicted(line)))
        return;

    const double scale = camera.gain.isGiven ? 1 : measuredScale(input, predicted, line);
    if (!camera.gain.isGiven)
        camera.gain.constant = scale;
    if (!camera.offsetAdu.isGiven)
        camera.offsetAdu.constant = predicted.offsetOf(line, scale);
    std::vector<InputRecord> alreadyListed;
    input.setup.camera = loadCamera(camera, input.series.storedShape().type, alreadyListed);
}

std::optional<std::string> noiseWarning(const LocalizeInput& input, double noiseRatio, const std::stop_token& stop)
{
    if (!isFarOff(noiseRatio))
        return input.noiseProblem;
    const auto isEnough = [](const NoiseLine& line) { return relativeErrorOf(line) < 0.05; };
    return wrongNoiseText(input, noiseRatio, measureNoiseLine(input, isEnough, stop));
}

Json cameraSummary(const LocalizeInput& input)
{
    constexpr std::array sources{"job", "file", "measured"};
    const Prediction present(input);
    const CameraSpec& spec = input.spec.camera;
    const double given = spec.isGainInverse ? 1 / spec.gain.constant : spec.gain.constant;
    return {{"electrons_per_adu", spec.gain.map ? present.photonsPerAdu * spec.emGain : given},
            {"offset_adu", spec.offsetAdu.map ? present.offsetAdu : spec.offsetAdu.constant},
            {"source", sources.at(static_cast<std::size_t>(input.cameraSource))}};
}

} // namespace warpfit::localize
