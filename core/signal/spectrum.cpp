#include "core/signal/spectrum.h"

#include <bit>
#include <unsupported/Eigen/FFT>

// One-sided spectra of real signals. With n points that are Δx apart and a window w, which is 1 or the periodic Hann
// window sin²(πj/n), the transform is Yₖ = Σ wⱼ·yⱼ·exp(−2πi·jk/n) for k from 0 to n/2. Then
//       amplitude = s·|Yₖ|/Σw,    power spectral density = s·|Yₖ|²·Δx/Σw²,
//
// where s is 2, to count the negative frequencies, but 1 at zero frequency and at the Nyquist frequency.
//
// The CPU uses Eigen's mixed-radix FFT if every prime factor of n is below 40. Otherwise it uses Bluestein's (1970)
// identity jk = (j² + k² − (k − j)²)/2, which turns the transform into a convolution with the chirp exp(πi·k²/n). The
// limit of 40, and that of 4096 points for keeping FFT plans, are tuning choices for speed and memory.

namespace warpfit::dsp {
namespace {

using Complex = std::complex<double>;
using Complexes = std::vector<Complex>;

/// Whether Eigen's FFT is fast at this length. It takes p operations per point for each prime factor p.
bool hasOnlySmallFactors(std::size_t length)
{
    for (std::size_t factor = 2; factor < 40; ++factor) {
        while (length % factor == 0)
            length /= factor;
    }
    return length == 1;
}

/// The transform as a convolution with a chirp, padded to a power of two (Bluestein 1970).
Complexes fourierByChirp(const Numbers& y)
{
    const std::size_t length = y.size();
    const std::size_t wanted = length / 2 + 1;
    const std::size_t padded = std::bit_ceil(length + wanted);
    Complexes chirp(length);
    for (std::size_t k = 0; k < length; ++k)
        chirp[k] = std::polar(1.0, -pi * static_cast<double>(k * k % (2 * length)) / static_cast<double>(length));

    Eigen::FFT<double> fft;
    Complexes terms(padded);
    Complexes filter;
    for (std::size_t k = 0; k < length; ++k) {
        terms[(padded - k) % padded] = std::conj(chirp[k]);
        if (k < wanted)
            terms[k] = std::conj(chirp[k]);
    }
    fft.fwd(filter, terms);
    std::ranges::fill(std::ranges::transform(y, chirp, terms.begin(), std::multiplies{}).out, terms.end(), 0);
    Complexes product;
    fft.fwd(product, terms);
    // The inverse is the conjugate's transform, which needs no second plan.
    std::ranges::transform(product, filter, product.begin(), [](Complex a, Complex b) { return std::conj(a * b); });
    fft.fwd(terms, product);
    terms.resize(wanted);
    for (std::size_t k = 0; k < wanted; ++k)
        terms[k] = std::conj(terms[k]) * chirp[k] / static_cast<double>(padded);
    return terms;
}

} // namespace

Complexes fourierOnCpu(const Numbers& y)
{
    if (!hasOnlySmallFactors(y.size()))
        return fourierByChirp(y);
    thread_local Eigen::FFT<double> forShortCurves; // keeps its plans between calls
    Eigen::FFT<double> forOneUse;
    Eigen::FFT<double>& fft = y.size() <= 4096 ? forShortCurves : forOneUse;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    Complexes terms;
    fft.fwd(terms, y);
    return terms;
}

Numbers spectrumOf(Numbers y, double spacing, const Spectrum& options, SignalKernels& kernels)
{
    const std::size_t length = y.size();
    double sum = 0;
    double sumOfSquares = 0;
    for (std::size_t i = 0; i < length; ++i) {
        const double weight =
            options.hann ? square(std::sin(pi * static_cast<double>(i) / static_cast<double>(length))) : 1;
        y[i] *= weight;
        sum += weight;
        sumOfSquares += weight * weight;
    }
    Complexes terms = kernels.fourier(y);
    if (terms.empty())
        terms = fourierOnCpu(y);

    y.resize(terms.size());
    for (std::size_t k = 0; k < terms.size(); ++k) {
        const bool isReal = k == 0 || 2 * k == length;
        const Complex term = isReal ? terms[k].real() : terms[k];
        const double sides = isReal ? 1 : 2;
        // clang-format off
        switch (options.output) {
        case Spectrum::Output::Amplitude: y[k] = sides * std::abs(term) / sum; break;
        case Spectrum::Output::Psd: y[k] = sides * std::norm(term) * spacing / sumOfSquares; break;
        case Spectrum::Output::Real: y[k] = term.real(); break;
        case Spectrum::Output::Imaginary: y[k] = term.imag(); break;
        case Spectrum::Output::Phase: y[k] = std::arg(term); break;
        }
        // clang-format on
    }
    return y;
}

} // namespace warpfit::dsp
