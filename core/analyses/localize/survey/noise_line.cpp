#include "core/analyses/localize/survey/noise_line.h"

#include "core/analyses/localize/kernel/joint/spot_light.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/survey/pixels.h"
#include "core/analyses/localize/survey/width_survey.h"
#include "core/engine/progress.h"
#include "core/math/statistics.h"

#include <Eigen/LU>
#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

// Measures a camera's photon transfer line from the data themselves. Optics pass no fine detail, so what a high-pass
// filter k with Σk² = 1 leaves of an image is noise, even on a spot (Heintzmann et al. 2016, arXiv:1611.05654). Its
// square estimates the variance that belongs to the mean Σk²·n. The filter is applied to the difference of two frames,
// which has no fixed pattern, or to a region less its fitted spot.
//
// Pixels are binned by their smoothed light, so coarsely that noise alone seldom leaves the middle bin; bins that noise
// made would tilt an EMCCD's line. Squares above 16 times their bin's mean are an sCMOS camera's noisy pixels, and are
// left out. A line is fitted to the bins by weighted least squares. Bright, sharp spots leak through the filter as a
// quadratic term, which is kept if it is 2.5 standard errors above 0. A broad filter is the more precise and a narrow
// one the safer, so the broad one counts only if the two agree.
//
// Spots that are narrower than a pixel leak through any filter. A spot of N photons then adds λ·N to the slope, where λ
// follows from its width, and no fit can tell that from the gain. So a movie's filter is narrowed until λ·N is under 5%
// of the slope, and what is left of it counts as an error. If that is too large, only the pixels away from the spots
// are used. These limits and those on the work are tuning choices.

namespace warpfit::localize {
namespace {

Pixels convolvedInFull(const Pixels& a, const Pixels& b)
{
    Pixels result = Pixels::Zero(a.rows() + b.rows() - 1, a.cols() + b.cols() - 1);
    for (Eigen::Index y = 0; y < b.rows(); ++y) {
        for (Eigen::Index x = 0; x < b.cols(); ++x)
            result.block(y, x, a.rows(), a.cols()) += b(y, x) * a;
    }
    return result;
}

/// A 3 × 3 stencil, applied `order` times.
Pixels highPass(const std::array<float, 9>& stencil, int order)
{
    Pixels kernel = Pixels::Ones(1, 1);
    for (int i = 0; i < order; ++i)
        kernel = convolvedInFull(kernel, Eigen::Map<const Pixels>(stencil.data(), 3, 3));
    return kernel / std::sqrt(kernel.square().sum());
}

constexpr std::array<float, 9> laplacianStencil{0, -1, 0, -1, 4, -1, 0, -1, 0};
constexpr std::array<float, 9> cornerStencil{1, -2, 1, -2, 4, -2, 1, -2, 1};

/// An image as the filters see it.
struct NoiseImage {
    Pixels noise; ///< with the variance of one exposure
    Pixels mean;
    Pixels light; ///< with little noise
};

/// What one filter has given at the pixels of each bin.
class FilteredBins {
public:
    explicit FilteredBins(Pixels kernel) : m_kernel(std::move(kernel)), m_squares(m_kernel.square()) {}

    [[nodiscard]] Eigen::Index radius() const { return m_kernel.rows() / 2; }

    [[nodiscard]] float squareAt(const NoiseImage& image, Eigen::Index x, Eigen::Index y) const
    {
        return square((around(image.noise, x, y) * m_kernel).sum());
    }

    void add(int bin, const NoiseImage& image, Eigen::Index x, Eigen::Index y)
    {
        if (const float value = squareAt(image, x, y); std::isfinite(value))
            m_bins[bin].push_back({value, (around(image.mean, x, y) * m_squares).sum()});
    }

    [[nodiscard]] NoiseLine line(double middle, double typicalVariance) const
    {
        // Neighbouring pixels' results are correlated, and this many count as one.
        const double redundancy = convolvedInFull(m_kernel, m_kernel).square().sum();
        std::vector<Eigen::Vector3d> points; // mean, variance and degrees of freedom
        for (const auto& [bin, samples] : m_bins) {
            Eigen::Vector3d point(0, HUGE_VAL, 0);
            for (int round = 0; round < 4; ++round) {
                Eigen::Vector3d sums = Eigen::Vector3d::Zero();
                for (const auto& [value, mean] : samples)
                    sums += value <= 16 * point[1] ? Eigen::Vector3d(mean, value, 1) : Eigen::Vector3d::Zero();
                point = {sums[0] / sums[2] - middle, sums[1] / sums[2], sums[2] / redundancy};
            }
            if (samples.size() >= 4)
                points.push_back(point);
        }
        const NoiseLine curved = fitted<3>(points, middle, typicalVariance);
        return std::isnan(curved.slope) ? fitted<2>(points, middle, typicalVariance) : curved;
    }

private:
    [[nodiscard]] Eigen::Block<const Pixels> around(const Pixels& image, Eigen::Index x, Eigen::Index y) const
    {
        return image.block(y - radius(), x - radius(), m_kernel.rows(), m_kernel.cols());
    }

    /// With three terms, the slope is NaN unless the quadratic one is significant.
    template <int terms>
    static NoiseLine fitted(const std::vector<Eigen::Vector3d>& points, double middle, double typicalVariance)
    {
        using Vector = Eigen::Matrix<double, terms, 1>;
        const double scale = std::sqrt(typicalVariance);
        Vector line = Vector::Zero();
        Eigen::Matrix<double, terms, terms> covariance;
        for (int round = 0; round < 8; ++round) {
            Eigen::Matrix<double, terms, terms> information = 1e-12 * decltype(information)::Identity();
            Vector gradient = Vector::Zero();
            for (const Eigen::Vector3d& point : points) {
                const Vector basis = Eigen::Vector3d(1, point[0] / scale, square(point[0] / scale)).head<terms>();
                const double variance = point[1] / typicalVariance;
                const double weight =
                    point[2] / (2 * square(round == 0 ? std::max(variance, 1.0) : std::max(basis.dot(line), 0.2)));
                information += weight * basis * basis.transpose();
                gradient += weight * variance * basis;
            }
            covariance = information.inverse();
            line = covariance * gradient;
        }
        const bool isWanted =
            terms == 2 || (points.size() > 3 && line[terms - 1] > 2.5 * std::sqrt(covariance(terms - 1, terms - 1)));
        return {middle, typicalVariance * line[0], isWanted ? scale * line[1] : notANumber,
                typicalVariance * std::sqrt(std::abs(covariance(0, 0))), scale * std::sqrt(std::abs(covariance(1, 1)))};
    }

    Pixels m_kernel;
    Pixels m_squares;
    std::map<int, std::vector<std::array<float, 2>>> m_bins;
};

class NoiseSurvey {
public:
    NoiseSurvey(Pixels broad, Pixels narrow) : m_broad(std::move(broad)), m_narrow(std::move(narrow)) {}

    /// The first images set the bins.
    void add(std::span<const NoiseImage> images)
    {
        if (m_counts.empty())
            placeBins(images);
        const float deviation = std::sqrt(m_variance);
        for (const NoiseImage& image : images) {
            forEachPixel(image, 1, [&](Eigen::Index x, Eigen::Index y) {
                const float offset = (image.light(y, x) - m_middle) / deviation;
                const bool isTypical = std::abs(offset) < 0.5F;
                if (isTypical ? m_typical >= maxInBin : !std::isfinite(offset))
                    return;
                const int bin =
                    isTypical ? 0 : static_cast<int>(std::lround(std::max(4 * std::asinh(offset / 4), -20.0F)));
                if ((isTypical ? m_typical : m_counts[bin])++ >= maxInBin)
                    return;
                m_broad.add(bin, image, x, y);
                m_narrow.add(bin, image, x, y);
            });
        }
        m_counts.try_emplace(0);
    }

    [[nodiscard]] NoiseLine line() const
    {
        if (m_typical == 0 && m_counts.size() < 2)
            return {};
        const NoiseLine broad = m_broad.line(m_middle, m_variance);
        const NoiseLine narrow = m_narrow.line(m_middle, m_variance);
        const bool agree =
            square(broad.slope - narrow.slope) < 4 * (square(narrow.slopeError) - square(broad.slopeError));
        NoiseLine line = agree ? broad : narrow;
        if (broad.level < narrow.level + 2 * narrow.levelError) { // little leaks where the light is typical
            line.level = broad.level;
            line.levelError = broad.levelError;
        }
        // Rounding alone has a variance of 1/12.
        line.hasNoise = m_brightest < 10 ? line.level > 1e-12 : line.level > 0.2 || line.slope > 0.05;
        return line;
    }

private:
    static constexpr int maxInBin = 30'000;

    template <class Visit>
    void forEachPixel(const NoiseImage& image, Eigen::Index stride, const Visit& visit) const
    {
        const Eigen::Index radius = std::max(m_broad.radius(), m_narrow.radius());
        for (Eigen::Index y = radius; y + radius < image.light.rows(); y += stride) {
            for (Eigen::Index x = radius; x + radius < image.light.cols(); x += stride)
                visit(x, y);
        }
    }

    void placeBins(std::span<const NoiseImage> images)
    {
        constexpr double medianOfChi2 = 0.454936;
        std::vector<float> lights;
        std::vector<float> squares;
        for (const NoiseImage& image : images) {
            forEachPixel(image, 1 + image.light.rows() / 64, [&](Eigen::Index x, Eigen::Index y) {
                lights.push_back(image.light(y, x));
                squares.push_back(m_narrow.squareAt(image, x, y));
            });
            m_brightest = std::fmax(m_brightest, image.light.maxCoeff<Eigen::PropagateNumbers>());
        }
        m_middle = static_cast<float>(median(lights));
        m_variance = static_cast<float>(
            std::fmax(median(squares) / medianOfChi2, square(1e-4 * (m_brightest - m_middle)) + 1e-20));
    }

    FilteredBins m_broad;
    FilteredBins m_narrow;
    std::map<int, std::int64_t> m_counts;
    std::int64_t m_typical = 0;
    float m_middle = 0;
    float m_variance = 1;
    float m_brightest = 0;
};

/// Nothing if a frame is blank, as it is while a shutter is closed or a camera starts.
std::optional<NoiseImage> pairOfFrames(const LocalizeInput& input, std::int64_t pair)
{
    const auto frame = [&input](std::int64_t number) {
        return SampledImage(input, input.images.first + number).photons(input.setup.camera);
    };
    const Pixels first = frame(2 * pair);
    const Pixels second = input.images.count > 1 ? frame(2 * pair + 1) : first;
    if ((first == first(0, 0)).all() || (second == second(0, 0)).all())
        return std::nullopt;
    NoiseImage image{input.images.count > 1 ? Pixels((first - second) * std::sqrt(0.5F)) : first,
                     0.5F * (first + second)};
    image.light = blurred(image.mean, 1.15F);
    return image;
}

void hideSpots(NoiseImage& image)
{
    const Pixels change = blurred(image.noise, 0.8F).abs();
    image.noise = (change < 3.5F * 1.48F * pixelQuantile(change, 0.5)).select(image.noise, NAN);
}

/// The share λ of a Gaussian spot's squared photons that passes the corner stencil of this order. Both are separable.
double leakOf(double sigmaPx, int order)
{
    constexpr int steps = 100; // in a cycle per pixel
    double passed = 0;
    double whole = 0;
    for (int i = 0; i < 2 * steps; ++i) {
        const double phase = std::numbers::pi * (i + 0.5) / steps;
        const double response = std::pow(square(std::sin(phase)), 2 * order);
        passed += 2 * response * std::exp(-square(2 * sigmaPx * phase)) * square(std::sin(phase) / phase);
        whole += response / 2;
    }
    return square(passed / whole);
}

std::optional<NoiseImage> regionLessItsSpot(const LocalizeInput& input, std::int64_t index, SpotKernels& kernels,
                                            const Psf& psf)
{
    const SampledImage region(input, input.images.first + index);
    const Site site{.cornerX = region.onMaps().x, .cornerY = region.onMaps().y};
    const SpotRow fit = kernels.fitRegions(region.batch(), {&site, 1}).front();
    if (fit.status == SpotStatus::BadData || fit.status == SpotStatus::Saturated)
        return std::nullopt;
    NoiseImage image{.mean = region.photons(input.setup.camera)};
    image.light = Pixels::Constant(image.mean.rows(), image.mean.cols(), fit.value[Background]);
    addSpotLight(valuesOf(image.light), {0, 0, region.batch().width, region.batch().height}, psf, fit, 0, 0);
    image.noise = image.mean - image.light;
    return image;
}

constexpr int usualOrder = 3;

struct NoiseFilter {
    int order = usualOrder;
    bool avoidsSpots = false;
};

NoiseLine lineThrough(NoiseFilter filter, const LocalizeInput& input,
                      const std::function<bool(const NoiseLine&)>& isEnough, const std::stop_token& stop)
{
    const ImageShape shape = input.series.shape();
    const int side = std::min(shape.width, shape.height);
    const int order = std::clamp(input.isMovie ? (side - 1) / 2 : (side - 5) / 2, 1, input.isMovie ? filter.order : 2);
    const Pixels narrow = highPass(cornerStencil, order);
    const Pixels broad = input.isMovie ? highPass(laplacianStencil, order) : highPass(cornerStencil, 1);
    NoiseSurvey survey(order > usualOrder ? narrow : broad, narrow);

    SpotSpec freeWidths = input.spec;
    freeWidths.psf = {.model = PsfModel::SigmaXy, .sigmaNm = {.value = 1.3 * input.spec.camera.pixelSizeNm()}};
    freeWidths.bounds = {};
    freeWidths.maxIterations = 20;
    SpotSetup setup = setupOf(freeWidths, shape, input.isMovie);
    const std::unique_ptr<SpotKernels> kernels = makeCpuSpotKernels(chosenSimdSet());
    if (!input.isMovie) {
        setup.camera = input.setup.camera;
        kernels->prepare(setup);
    }

    const std::int64_t all = input.isMovie ? std::max<std::int64_t>(input.images.count / 2, 1) : input.images.count;
    const auto pixels = static_cast<std::int64_t>(shape.pixels());
    const std::int64_t end =
        input.images.count == 0 ? 0 : std::min(all, input.isMovie ? 1 + 100'000'000 / pixels : 10'000);
    const std::int64_t atOnce = 1 + 30'000 / pixels;
    NoiseLine line;
    std::vector<NoiseImage> images;
    for (std::int64_t turn = 0, nextLook = atOnce; turn < end;) {
        throwIfStopped(stop);
        const std::int64_t index = spreadOut(turn++, all);
        if (auto image =
                input.isMovie ? pairOfFrames(input, index) : regionLessItsSpot(input, index, *kernels, setup.fit.psf)) {
            if (filter.avoidsSpots)
                hideSpots(*image);
            images.push_back(std::move(*image));
        }
        if (std::ssize(images) < atOnce && turn < end)
            continue;
        if (!images.empty())
            survey.add(std::exchange(images, {}));
        if (turn < nextLook && turn < end)
            continue;
        nextLook = 2 * turn;
        line = survey.line();
        if (!line.hasNoise || line.slopeError < 0.02 * line.slope || isEnough(line))
            break;
    }
    return line;
}

} // namespace

NoiseLine measureNoiseLine(const LocalizeInput& input, const std::function<bool(const NoiseLine&)>& isEnough,
                           const std::stop_token& stop)
{
    const NoiseLine first = lineThrough({}, input, isEnough, stop);
    const double expected = input.setup.camera.numbers.excessNoise;
    if (!input.isMovie || !first.hasNoise || std::abs(first.slope - expected) < 0.1 * expected + first.slopeError)
        return first;
    const std::optional<TypicalSpot> spot = typicalSpot(input, stop);
    const auto leakAt = [&spot](int order) { return spot ? spot->photons * leakOf(spot->sigmaPx, order) : 0; };
    if (leakAt(usualOrder) < 0.05 * first.slope)
        return first;

    const ImageShape shape = input.series.shape();
    const int highest = std::clamp(std::min(shape.width, shape.height) / 4, usualOrder, 9);
    int order = usualOrder;
    while (order < highest && leakAt(order) > 0.05 * (first.slope - leakAt(usualOrder)))
        ++order;
    // A Gaussian leaks as much as is predicted, and a diffraction PSF of its width leaks far less.
    const auto withLeak = [&first](const NoiseLine& measured, double leak) {
        NoiseLine line = first;
        line.slope = measured.slope;
        line.slopeError = measured.slopeError;
        line.leakError = 0.7 * leak;
        return line;
    };
    NoiseLine line = withLeak(first, leakAt(usualOrder));
    const auto offer = [&line](const NoiseLine& other) {
        if (other.hasNoise && other.wholeSlopeError() < line.wholeSlopeError())
            line = other;
    };
    if (order > usualOrder && leakAt(order) < first.slope / 2)
        offer(withLeak(lineThrough({order}, input, isEnough, stop), leakAt(order)));
    if (!(line.wholeSlopeError() < 0.15 * line.slope)) {
        NoiseLine between = lineThrough({.avoidsSpots = true}, input, isEnough, stop);
        between.leakError = 0.15 * std::abs(between.slope); // since their rings leak too
        offer(between);
    }
    line.hasSharpSpots = leakAt(order) > 0.1 * first.slope;
    return line;
}

} // namespace warpfit::localize
