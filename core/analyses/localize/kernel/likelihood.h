#pragma once

// The Poisson log-likelihood of a region, Σ d·ln m − m (Smith et al. 2010), and its derivatives. Read noise is
// approximated as Poisson noise by adding its variance v to both the data and the model (Huang et al. 2013), so that
// d = max(n + v, 0) for n measured photons and m = μ + v for the μ of psf.h.
//   gradient     gᵢ  = Σ (d/m − 1)·∂m/∂θᵢ
//   information  Iᵢⱼ = Σ (∂m/∂θᵢ)·(∂m/∂θⱼ)/m
//   deviance         = 2·Σ m − d + d·ln(d/m)
//   Pearson's χ²     = Σ (d − m)²/m
// The callers divide these by the excess noise factor F, which is 2 for an EMCCD and 1 otherwise. The PSF is separable,
// so the sums are formed along each row for at most four functions of the column, and then multiplied by the row's
// factors. The floor of 1e-10 on d/m keeps the logarithm finite where d = 0.

#include "core/analyses/localize/kernel/psf.h"

namespace warpfit::localize {

/// A calibrated region, row by row.
template <class V>
struct Region {
    Strided<V> data;
    Strided<V> variance;
    int width;
    int height;
};

/// The likelihood's gradient and Fisher's information, both times the excess noise factor.
template <class V, int count>
struct Score {
    SmallVector<V, count> gradient;
    SymmetricMatrix<V, count> information;
};

namespace detail {

/// Each derivative of the model is a function of the row times one of these functions of the column.
enum Basis : std::uint8_t { Flat, Share, ByCentre, ByShape };

/// Σ (d/m − 1)·f and Σ f·g/m along one row, for the functions f and g of the column.
template <int bases, class V>
WARPFIT_HOST_DEVICE Score<V, bases> rowSums(const Region<V>& region, int row, const Profile<V>& across, V height,
                                            V background)
{
    Score<V, bases> sums{SmallVector<V, bases>::filled(V(0.0F)), SymmetricMatrix<V, bases>::zero()};
    for (int column = 0, pixel = row * region.width; column < region.width; ++column, ++pixel) {
        const V weight = V(1.0F) / fma(height, across.share[column], background + region.variance[pixel]);
        const V residual = fma(region.data[pixel], weight, V(-1.0F));
        const V basis[] = {V(1.0F), across.share[column], across.byCentre[column], across.byShape[column]};
        sums.gradient[Flat] += residual;
        sums.information(Flat, Flat) += weight;
        WARPFIT_UNROLL
        for (int a = 1; a < bases; ++a) {
            const V weighted = weight * basis[a];
            sums.gradient[a] = fma(residual, basis[a], sums.gradient[a]);
            sums.information(a, Flat) += weighted;
            WARPFIT_UNROLL
            for (int b = 1; b <= a; ++b)
                sums.information(a, b) = fma(weighted, basis[b], sums.information(a, b));
        }
    }
    return sums;
}

/// Adds the two widths' rows and columns together, for a model in which one parameter drives both.
template <class V>
WARPFIT_HOST_DEVICE Score<V, 5> withWidthsTied(const Score<V, 6>& free)
{
    Score<V, 5> tied;
    WARPFIT_UNROLL
    for (int i = 0; i < 5; ++i) {
        tied.gradient[i] = free.gradient[i];
        WARPFIT_UNROLL
        for (int j = 0; j <= i; ++j)
            tied.information(i, j) =
                i == Shape ? free.information(i, j) + free.information(ShapeY, j) : free.information(i, j);
    }
    tied.gradient[Shape] += free.gradient[ShapeY];
    tied.information(Shape, Shape) += free.information(Shape, ShapeY) + free.information(ShapeY, ShapeY);
    return tied;
}

} // namespace detail

template <PsfModel model, class V>
WARPFIT_HOST_DEVICE Score<V, parameterCount(model)> scoreAt(const Region<V>& region, const Psf& psf,
                                                            const Parameters<V, model>& theta)
{
    using namespace detail;
    constexpr int count = model == PsfModel::Fixed ? 4 : 6;
    constexpr int bases = model == PsfModel::Fixed ? 3 : 4;
    constexpr Basis basisOf[] = {ByCentre, Share, Share, Flat, ByShape, Share};
    const Widths<V> widths = widthsOf<model>(psf, theta);
    const Profile<V> across(region.width, theta[X], widths.x);
    const Profile<V> down(region.height, theta[Y], widths.y);

    Score<V, count> score{SmallVector<V, count>::filled(V(0.0F)), SymmetricMatrix<V, count>::zero()};
    for (int row = 0; row < region.height; ++row) {
        const V photons = theta[Photons];
        const V height = photons * down.share[row];
        const V factor[] = {height, photons * down.byCentre[row], down.share[row], V(1.0F),
                            height, photons * down.byShape[row]};
        const Score<V, bases> sums = rowSums<bases>(region, row, across, height, theta[Background]);
        WARPFIT_UNROLL
        for (int i = 0; i < count; ++i) {
            score.gradient[i] = fma(factor[i], sums.gradient[basisOf[i]], score.gradient[i]);
            WARPFIT_UNROLL
            for (int j = 0; j <= i; ++j) {
                score.information(i, j) =
                    fma(factor[i] * factor[j], sums.information(basisOf[i], basisOf[j]), score.information(i, j));
            }
        }
    }
    if constexpr (parameterCount(model) == 5)
        return withWidthsTied(score);
    else
        return score;
}

/// The deviance and Pearson's χ², both times the excess noise factor.
template <class V>
struct GoodnessOfFit {
    V deviance;
    V chi2;
};

template <PsfModel model, class V>
WARPFIT_HOST_DEVICE GoodnessOfFit<V> misfitAt(const Region<V>& region, const Psf& psf,
                                              const Parameters<V, model>& theta)
{
    const Widths<V> widths = widthsOf<model>(psf, theta);
    const Profile<V> across(region.width, theta[X], widths.x);
    const Profile<V> down(region.height, theta[Y], widths.y);
    V halfDeviance(0.0F);
    V chi2(0.0F);
    for (int row = 0, pixel = 0; row < region.height; ++row) {
        const V height = theta[Photons] * down.share[row];
        for (int column = 0; column < region.width; ++column, ++pixel) {
            const V data = region.data[pixel];
            const V expected = fma(height, across.share[column], theta[Background] + region.variance[pixel]);
            const V excess = data - expected;
            const V relative = excess / expected;
            chi2 = fma(excess, relative, chi2);
            halfDeviance += fma(data, Lanes<V>::logOfPositive(max(V(1.0F) + relative, V(1e-10F))), -excess);
        }
    }
    return {max(halfDeviance + halfDeviance, V(0.0F)), chi2};
}

} // namespace warpfit::localize
