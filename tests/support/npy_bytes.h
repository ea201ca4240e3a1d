#pragma once

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <bit>

namespace warpfit::test {

/// A .npy file as NumPy's documentation describes it.
inline std::string npyFile(const std::string& type, bool fortran, const std::string& shape, const std::string& data)
{
    const std::string header = concat("{'descr': '", type, "', 'fortran_order': ", fortran ? "True" : "False",
                                      ", 'shape': (", shape, "), }\n");
    return concat("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, data);
}

template <class T>
std::string bytesOf(const std::vector<int>& values, bool bigEndian)
{
    std::string bytes;
    for (const int value : values) {
        auto sample = std::bit_cast<std::array<char, sizeof(T)>>(static_cast<T>(value));
        if (bigEndian)
            std::ranges::reverse(sample);
        bytes.append(sample.data(), sample.size());
    }
    return bytes;
}

} // namespace warpfit::test
