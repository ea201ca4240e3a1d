#include "core/analyses/curve_fit/output/parameter_maps.h"

#include "core/io/images/tiff.h"

#include <algorithm>

namespace warpfit::curve_fit {

void addMaps(Result& result, const ImageShape& shape, const Integers& pixels)
{
    std::vector<std::string> pages;
    for (const std::string name : result.summary.at("parameters"))
        pages.insert(pages.end(), {name, name + "_se"});
    result.summary["maps"] = pages;
    result.summary["map_shape"] = {shape.height, shape.width};
    result.arrays["pixels"] = {{pixels.size()}, {pixels.begin(), pixels.end()}, "", true};
    result.files[mapsFileName] = [pages, shape](const FileWriting& writing) {
        std::vector<float> all;
        all.reserve(pages.size() * shape.pixels());
        for (const std::string& page : pages)
            std::ranges::copy(ParameterMaps(writing.result).mapOf(page).pixels, std::back_inserter(all));
        writeTiff(writing.file, {std::ssize(pages), shape.height, shape.width, SampleType::F32},
                  std::as_bytes(std::span(all)), std::nullopt);
    };
}

ParameterMaps::ParameterMaps(const Result& result)
    : m_result(result), m_pixels(result.arrays.at("pixels").values),
      m_height(result.summary.at("result").at("map_shape").at(0)),
      m_width(result.summary.at("result").at("map_shape").at(1))
{
}

bool ParameterMaps::areIn(const Result& result)
{
    return result.arrays.contains("pixels") && result.summary.at("result").contains("map_shape");
}

Picture ParameterMaps::mapOf(const std::string& column) const
{
    Picture map{m_width, m_height, 1, std::vector<float>(std::size_t{1} * m_width * m_height, NAN)};
    const Column& values = m_result.table.column(column);
    for (std::size_t curve = 0; curve < values.size(); ++curve)
        map.pixels.at(static_cast<std::size_t>(m_pixels.at(curve))) = static_cast<float>(values.number(curve));
    return map;
}

std::optional<std::int64_t> ParameterMaps::curveAt(int row, int column) const
{
    const auto found = std::ranges::equal_range(m_pixels, static_cast<double>(row) * m_width + column);
    return column < 0 || column >= m_width || found.empty() ? std::nullopt
                                                            : std::optional(found.begin() - m_pixels.begin());
}

std::array<int, 2> ParameterMaps::pixelOf(std::int64_t curve) const
{
    const auto pixel = static_cast<std::int64_t>(m_pixels.at(curve));
    return {static_cast<int>(pixel / m_width), static_cast<int>(pixel % m_width)};
}

} // namespace warpfit::curve_fit
