#include "core/base/text.h"
#include "core/io/images/tiff.h"
#include "core/io/images/tiff/tiff_handle.h"

namespace warpfit {

void writeTiff(PendingFile& file, const ImageShape& shape, std::span<const std::byte> samples,
               std::optional<double> pixelNm)
{
    constexpr std::size_t largestClassicTiff = 4'000'000'000;
    const TiffHandle handle(file.path(), samples.size() < largestClassicTiff ? "w" : "w8");
    TIFF* const tiff = handle.get();
    if (!tiff)
        throw file.error();

    const std::string description = concat("ImageJ=1.53t\nimages=", shape.count, pixelNm ? "\nunit=nm\n" : "\n");
    const auto format = std::string_view("?uif").find(sampleName(shape.type).front());
    for (std::int64_t page = 0; page < shape.count; ++page) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, shape.width);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, shape.height);
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, shape.height);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sampleBytes(shape.type)));
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, static_cast<int>(format));
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / pixelNm.value_or(1));
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / pixelNm.value_or(1));
        if (page == 0)
            TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
        // libtiff only reads the buffer when it writes raw strips.
        auto* pixels = const_cast<std::byte*>(&samples[page * shape.imageBytes()]); // NOLINT(*-const-cast)
        if (TIFFWriteRawStrip(tiff, 0, pixels, static_cast<tmsize_t>(shape.imageBytes())) < 0 ||
            !TIFFWriteDirectory(tiff))
            throw file.error();
    }
}

} // namespace warpfit
