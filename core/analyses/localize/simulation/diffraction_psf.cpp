#include "core/analyses/localize/simulation/diffraction_psf.h"

#include "core/analyses/localize/simulation/image_random.h"

#include <Eigen/Core>
#include <algorithm>
#include <complex>

// Scalar diffraction with the exact defocus term (Hanser et al. 2004, doi:10.1111/j.0022-2720.2004.01393.x). The field
// in the image is the Fourier transform of the pupil, exp(2πi·(W + n·z·cos θ/λ))/√(cos θ), where W is the sum of the
// Zernike terms. Its intensity is integrated over a pixel, tabulated every 1/8 pixel and 20 nm, and interpolated
// linearly.

namespace warpfit::localize {
namespace {

constexpr int stepsInPixel = 8;
constexpr int reachPx = 12;
constexpr int tableSide = 2 * (reachPx + 1) * stepsInPixel + 1;
constexpr int tableDepths = 81;
constexpr double tableStepNm = 20;

} // namespace

DiffractionPsf::DiffractionPsf(const Aberrations& aberrations)
    : m_shares(std::size_t{tableDepths} * tableSide * tableSide)
{
    constexpr double aperture = 1.45;
    constexpr double index = 1.518;
    constexpr double wavelengthNm = 680;
    constexpr double sampleNm = 100.0 / stepsInPixel;
    constexpr int across = 64; // the pupil's samples
    constexpr int samples = tableSide + stepsInPixel - 1;
    const auto onPupil = [](Eigen::Index i) { return (2 * static_cast<double>(i) + 1) / across - 1; };
    const Eigen::MatrixXcf transform =
        Eigen::MatrixXcf::NullaryExpr(samples, across, [&](Eigen::Index at, Eigen::Index i) {
            const double offsetNm = (static_cast<double>(at) - 0.5 * (samples - 1)) * sampleNm;
            return std::complex<float>(std::polar(1.0, fullTurn * aperture / wavelengthNm * onPupil(i) * offsetNm));
        });
    for (int depth = 0; depth < tableDepths; ++depth) {
        const double zNm = (depth - 0.5 * (tableDepths - 1)) * tableStepNm;
        const Eigen::MatrixXcf pupil =
            Eigen::MatrixXcf::NullaryExpr(across, across, [&](Eigen::Index i, Eigen::Index j) {
                const double x = onPupil(i);
                const double y = onPupil(j);
                const double r2 = x * x + y * y;
                const double cosine = std::sqrt(1 - std::min(r2, 1.0) * square(aperture / index));
                const double waves = aberrations.astigmatism * std::sqrt(6) * (x * x - y * y) +
                                     aberrations.coma * std::sqrt(8) * (3 * r2 - 2) * x +
                                     aberrations.spherical * std::sqrt(5) * (6 * r2 * (r2 - 1) + 1) +
                                     index * cosine * zNm / wavelengthNm;
                return std::complex<float>(std::polar(r2 <= 1 ? 1 / std::sqrt(cosine) : 0, fullTurn * waves));
            });
        // By Parseval's theorem, this makes the whole image sum to 1.
        const auto scale =
            static_cast<float>(square(sampleNm * aperture / wavelengthNm * 2 / across) / pupil.squaredNorm());
        const Eigen::MatrixXf intensity = (transform * pupil * transform.transpose()).cwiseAbs2() * scale;
        Eigen::MatrixXf strips = Eigen::MatrixXf::Zero(tableSide, samples);
        for (int i = 0; i < stepsInPixel; ++i)
            strips += intensity.middleRows(i, tableSide);
        Eigen::Map<Eigen::MatrixXf> shares(&m_shares[std::size_t{tableSide} * tableSide * depth], tableSide, tableSide);
        for (int i = 0; i < stepsInPixel; ++i)
            shares += strips.middleCols(i, tableSide);
    }
}

void DiffractionPsf::add(std::span<double> light, const ImageShape& shape, const TrueSpot& spot) const
{
    const std::array centre{static_cast<int>(std::floor(spot.x)), static_cast<int>(std::floor(spot.y))};
    const std::array<double, 3> at{
        (centre[0] + 0.5 - spot.x) * stepsInPixel + 0.5 * (tableSide - 1),
        (centre[1] + 0.5 - spot.y) * stepsInPixel + 0.5 * (tableSide - 1),
        std::clamp(spot.zNm / tableStepNm + 0.5 * (tableDepths - 1), 0.0, tableDepths - 1.001)};
    for (unsigned corner = 0; corner < 8; ++corner) {
        double photons = spot.photons;
        std::array<std::ptrdiff_t, 3> knot{};
        for (unsigned axis = 0; axis < 3; ++axis) {
            knot[axis] = static_cast<std::ptrdiff_t>(at[axis]) + (corner >> axis & 1U);
            photons *= 1 - std::abs(at[axis] - static_cast<double>(knot[axis]));
        }
        const float* middle = &m_shares[(knot[2] * tableSide + knot[1]) * tableSide + knot[0]];
        for (int y = std::max(centre[1] - reachPx, 0); y < std::min(centre[1] + reachPx + 1, shape.height); ++y) {
            for (int x = std::max(centre[0] - reachPx, 0); x < std::min(centre[0] + reachPx + 1, shape.width); ++x)
                light[y * shape.width + x] +=
                    photons * middle[((y - centre[1]) * tableSide + x - centre[0]) * stepsInPixel];
        }
    }
}

} // namespace warpfit::localize
