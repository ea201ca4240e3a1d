#pragma once

// The pixels that a group of molecules is fitted to, as planes of scratch memory. Here the lanes are neighbouring
// pixels of a row: a SIMD vector on a CPU, and the threads of a warp on a GPU. Rows are padded to whole vectors, and
// the padding has no weight. Nor has a pixel that is saturated or not finite.

#include "core/analyses/localize/kernel/joint/molecule.h"

namespace warpfit::localize {

template <class V>
class Window {
public:
    static constexpr int lanes = Lanes<V>::width;

    /// With d and m as in likelihood.h, `Weight` is 1/m and `Residual` is d/m − 1, both 0 where `Used` is 0. `Rest` is
    /// the part of m that the group does not give. The derivatives of m by the group's parameters come last.
    enum Plane : std::uint8_t { Data, Used, Rest, Model, Weight, Residual, FirstSlope };

    /// `scratch` has `jointScratchLength` floats.
    WARPFIT_HOST_DEVICE explicit Window(float* scratch) : m_scratch(scratch) {}

    /// Lays out the planes, but fills none.
    WARPFIT_HOST_DEVICE void place(const PixelBox& box)
    {
        m_box = box;
        m_pitch = (box.width() + lanes - 1) / lanes * lanes;
        m_stride = (box.height() + 1) * m_pitch; // the spare row keeps the planes out of each other's cache lines
    }

    /// Loads `box` of an image, whose first pixel is at `onMaps` on the camera's maps. `Rest` is the read noise.
    WARPFIT_NOINLINE void open(const FitTask& task, int image, std::ptrdiff_t onMaps, const PixelBox& box)
    {
        place(box);
        const CameraView& camera = task.camera;
        V used(0.0F);
        for (int row = 0; row < box.height(); ++row) {
            for (int column = 0; column < m_pitch; column += lanes) {
                const int x = box.left + column;
                const int y = box.top + row;
                const int inImage = task.images.width - x;
                const auto property = [&](const PixelProperty& which) {
                    return which.map ? loadRow(which.map + onMaps + std::ptrdiff_t{y} * camera.mapWidth + x, inImage)
                                     : V(which.constant);
                };
                const std::ptrdiff_t first = task.images.index(image, x, y);
                const int inBatch = y + 2 < task.images.height && 2 * task.images.width >= lanes ? lanes : inImage;
                const V adu = task.images.isFloat
                                  ? loadRow(static_cast<const float*>(task.images.pixels) + first, inBatch)
                                  : loadRow(static_cast<const std::uint16_t*>(task.images.pixels) + first, inBatch);
                const V variance = property(camera.variance);
                const V data = fma(adu - property(camera.offsetAdu), property(camera.photonsPerAdu), variance);
                const MaskOf<V> isUsed = columns(column) < V(static_cast<float>(box.right)) && isFinite(adu) &&
                                         adu < V(camera.saturationAdu);
                const int at = row * m_pitch + column;
                store(Data, at, select(isUsed, max(data, V(0.0F)), V(0.0F)));
                store(Used, at, oneWhere<V>(isUsed));
                store(Rest, at, variance);
                used += oneWhere<V>(isUsed);
            }
        }
        m_usedPixels = Lanes<V>::total(used);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE const PixelBox& box() const { return m_box; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int pitch() const { return m_pitch; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int length() const { return m_pitch * m_box.height(); }
    [[nodiscard]] WARPFIT_HOST_DEVICE float usedPixels() const { return m_usedPixels; }

    /// The frame's x of the left edges of a vector's pixels.
    [[nodiscard]] WARPFIT_HOST_DEVICE V columns(int first) const
    {
        return Lanes<V>::toFloat(Lanes<V>::sequence(0)) + V(static_cast<float>(m_box.left + first));
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE float* plane(int which) const
    {
        return m_scratch + spareLength + which * m_stride;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE V load(int which, int at) const { return Lanes<V>::load(plane(which) + at); }
    WARPFIT_HOST_DEVICE void store(int which, int at, V value) const { Lanes<V>::store(plane(which) + at, value); }

    /// Memory in which one lane may read what another wrote, with `synchronize` before and after the writing.
    [[nodiscard]] WARPFIT_HOST_DEVICE float* spare() const { return m_scratch; }
    static constexpr int spareLength = 3 * (maxWindow + 1) * maxWindow;

private:
    /// Only the first `readable` values exist.
    template <class T>
    WARPFIT_HOST_DEVICE static V loadRow(const T* from, int readable)
    {
        if (readable >= lanes)
            return fromLanes(V(), [from](int lane) { return static_cast<float>(from[lane]); });
        return fromLanes(V(), [=](int lane) { return lane < readable ? static_cast<float>(from[lane]) : 0.0F; });
    }

    float* m_scratch;
    PixelBox m_box;
    int m_pitch = 0;
    int m_stride = 0;
    float m_usedPixels = 0;
};

} // namespace warpfit::localize
