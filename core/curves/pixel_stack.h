#pragma once

#include "core/base/system.h"
#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_spec.h"
#include "core/io/images/image_file.h"

#include <stop_token>

namespace warpfit::curves {

/// A stack of images, as a curve for each pixel that the mask keeps, row by row. The images wait in a scratch file in
/// their own type, so memory does not grow with their number.
class PixelStack {
public:
    /// Null if the input is not a stack. Throws InputError or Cancelled.
    [[nodiscard]] static std::shared_ptr<const PixelStack>
    open(const CurveSpec& spec, const std::filesystem::path& scratchFolder, const std::stop_token& stop);

    PixelStack(const CurveSpec& spec, const std::string& dataset, const std::filesystem::path& scratchFolder,
               const std::stop_token& stop);

    [[nodiscard]] const ImageShape& shape() const { return m_shape; }
    /// The place of each curve's pixel in an image.
    [[nodiscard]] const Integers& pixels() const { return m_pixels; }
    [[nodiscard]] const std::vector<InputRecord>& files() const { return m_files; }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return m_warnings; }

    /// Gives `sink` these curves. Several threads may read at once.
    void read(IndexRange curves, const CurveSink& sink) const;

private:
    void choosePixels(const PixelMask& mask, const Numbers& peaks);

    ScratchFile m_images;
    ImageShape m_shape;
    Integers m_pixels;
    std::vector<InputRecord> m_files;
    std::vector<std::string> m_warnings;
};

} // namespace warpfit::curves
