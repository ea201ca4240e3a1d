#pragma once

// One spot's fit from camera pixels to a result row, by the method of Smith et al. 2010 and Huang et al. 2013.
//
// The pixels are converted to photons, n = (ADU − offset)·(photons per ADU), and shifted by the read-noise variance v
// to give the data d = max(n + v, 0). search.h then maximises the likelihood, starting from the detected peak or, in a
// stack of regions, from the brightest 3 × 3 square.
//
// The row holds the parameters, their Cramér-Rao bounds, the deviance and Pearson's χ² (both divided by the excess
// noise factor), the logarithm of the upper tail probability of χ², and a status. The code is generic in V, which is a
// SIMD vector with one fit per lane on a CPU, and a single float on a GPU.

#include "core/analyses/localize/kernel/search.h"

namespace warpfit::localize {
namespace detail {

/// Loads the regions of consecutive fits, one into each lane. Any lanes beyond the last fit repeat that fit.
template <class V>
class RegionLoader {
public:
    static constexpr int lanes = Lanes<V>::width;

    WARPFIT_HOST_DEVICE RegionLoader(const FitTask& task, int first) : m_task(task)
    {
        for (int lane = 0; lane < lanes; ++lane) {
            const int fit = first + lane < task.count ? first + lane : task.count - 1;
            const Site site = task.sites ? task.sites[fit] : Site{};
            m_pixelStart[lane] = task.cutFromFrames ? task.images.index(site.image, site.cornerX, site.cornerY)
                                                    : task.images.index(fit, 0, 0);
            m_mapStart[lane] = task.camera.mapIndex(site.cornerX, site.cornerY);
            m_peakX.lane[lane] = static_cast<float>(site.peakX - site.cornerX) + 0.5F;
            m_peakY.lane[lane] = static_cast<float>(site.peakY - site.cornerY) + 0.5F;
        }
    }

    /// Fills `scratch` with d = max(photons + variance, 0), and the variances.
    WARPFIT_HOST_DEVICE Region<V> load(Strided<V> scratch)
    {
        const CameraView& camera = m_task.camera;
        const int pixels = m_task.options.width * m_task.options.height;
        const Region<V> region{scratch,
                               {&scratch[pixels], camera.variance.map ? scratch.stride : 0},
                               m_task.options.width,
                               m_task.options.height};
        if (m_task.images.isFloat)
            gather(static_cast<const float*>(m_task.images.pixels), region);
        else
            gather(static_cast<const std::uint16_t*>(m_task.images.pixels), region);

        V highest(-infinity);
        MaskOf<V> finite = everyLane<V>(true);
        for (int row = 0, pixel = 0; row < region.height; ++row) {
            for (int column = 0; column < region.width; ++column, ++pixel) {
                const int at = row * camera.mapWidth + column;
                const V adu = region.data[pixel];
                const V variance = property(camera.variance, at);
                const V data = fma(adu - property(camera.offsetAdu, at), property(camera.photonsPerAdu, at), variance);
                finite = finite && isFinite(adu);
                highest = max(highest, adu);
                region.data[pixel] = max(data, V(0.0F));
                region.variance[pixel] = variance;
            }
        }
        m_highestAdu = select(finite, highest, V(NAN));
        return region;
    }

    /// The region's highest pixel value, or NaN if any of its pixels is not finite.
    [[nodiscard]] WARPFIT_HOST_DEVICE V highestAdu() const { return m_highestAdu; }
    [[nodiscard]] WARPFIT_HOST_DEVICE Position<V> detectedPeak() const { return {m_peakX.packed(), m_peakY.packed()}; }

private:
    template <class Pixel>
    WARPFIT_HOST_DEVICE void gather(const Pixel* pixels, const Region<V>& region) const
    {
        for (int row = 0, pixel = 0; row < region.height; ++row) {
            for (int column = 0; column < region.width; ++column, ++pixel)
                region.data[pixel] = gathered(pixels + (row * m_task.images.width + column), m_pixelStart);
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V property(const PixelProperty& property, int at) const
    {
        return property.map ? gathered(property.map + at, m_mapStart) : V(property.constant);
    }

    template <class T>
    WARPFIT_HOST_DEVICE static V gathered(const T* from, const std::ptrdiff_t* starts)
    {
        LaneValues<V> values;
        WARPFIT_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            values.lane[lane] = from[starts[lane]];
        return values.packed();
    }

    const FitTask& m_task;
    std::ptrdiff_t m_pixelStart[lanes];
    std::ptrdiff_t m_mapStart[lanes];
    LaneValues<V> m_peakX;
    LaneValues<V> m_peakY;
    V m_highestAdu;
};

/// Returns the SpotStatus as a float, because lanes cannot hold enums. Later checks override earlier ones.
template <PsfModel model, class V>
WARPFIT_HOST_DEVICE V statusOf(const SpotFit<V, model>& fit, V highestAdu, const FitTask& task)
{
    V status(0.0F);
    const auto flag = [&status](MaskOf<V> applies, SpotStatus which) {
        status = select(applies, V(static_cast<float>(which)), status);
    };
    flag(!fit.converged, SpotStatus::MaxIterations);
    WARPFIT_UNROLL
    for (int i = 0; i < parametersOf<model>; ++i) {
        if (i != Background)
            flag(fit.value[i] <= V(task.options.lower[i]) || fit.value[i] >= V(task.options.upper[i]),
                 SpotStatus::AtBound);
    }
    flag(!fit.regular, SpotStatus::Singular);
    flag(highestAdu >= V(task.camera.saturationAdu), SpotStatus::Saturated);
    flag(!isFinite(highestAdu), SpotStatus::BadData);
    return status;
}

} // namespace detail

/// Fits the task's regions from `first` on, one to a lane. `scratch` has `task.scratchLength()` elements.
template <PsfModel model, class V>
WARPFIT_HOST_DEVICE void fitRegions(const FitTask& task, int first, Strided<V> scratch)
{
    const FitOptions& options = task.options;
    detail::RegionLoader<V> loader(task, first);
    const Region<V> region = loader.load(scratch);
    const Position<V> peak = task.cutFromFrames ? loader.detectedPeak() : brightestSquare(region);
    const auto [fit, misfit] = bestFit<model>(region, peak, isFinite(loader.highestAdu()), task);
    const V chi2 = misfit.chi2 / V(task.camera.excessNoise);

    const auto store = [&](V values, auto assign) {
        const LaneValues<V> each(values);
        for (int lane = 0; lane < Lanes<V>::width && first + lane < task.count; ++lane)
            assign(task.rows[first + lane], each.lane[lane]);
    };
    WARPFIT_UNROLL
    for (int i = 0; i < maxParameters; ++i) {
        const bool fitted = i < parameterCount(model);
        store(fitted ? fit.value[i] : V(NAN), [i](SpotRow& row, float value) { row.value[i] = value; });
        store(fitted ? select(fit.regular, fit.error[i], V(NAN)) : V(NAN),
              [i](SpotRow& row, float value) { row.error[i] = value; });
    }
    store(misfit.deviance / V(task.camera.excessNoise), [](SpotRow& row, float value) { row.deviance = value; });
    store(chi2, [](SpotRow& row, float value) { row.chi2 = value; });
    store(options.chi2Tail.logAbove(chi2), [](SpotRow& row, float value) { row.logP = value; });
    store(fit.iterations, [](SpotRow& row, float value) {
        row.iterations = static_cast<std::uint16_t>(value);
        row.neighbours = 0;
    });
    store(detail::statusOf(fit, loader.highestAdu(), task),
          [](SpotRow& row, float value) { row.status = static_cast<SpotStatus>(static_cast<int>(value)); });
}

/// Calls `visit.template operator()<model>()` with the model as a constant.
template <class Visit>
void withModel(PsfModel model, const Visit& visit)
{
    if (model == PsfModel::Fixed)
        visit.template operator()<PsfModel::Fixed>();
    else if (model == PsfModel::Sigma)
        visit.template operator()<PsfModel::Sigma>();
    else if (model == PsfModel::SigmaXy)
        visit.template operator()<PsfModel::SigmaXy>();
    else
        visit.template operator()<PsfModel::Astigmatic>();
}

} // namespace warpfit::localize
