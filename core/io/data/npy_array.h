#pragma once

#include "core/io/arrays/strided.h"
#include "core/io/data/numeric_array.h"
#include "core/io/images/npy.h"

namespace warpfit {

/// "float32" for a real or an integer type; else the type as the header writes it.
[[nodiscard]] std::string npyTypeName(const NpyHeader& header);

/// The array of a .npy file of `size` bytes, wherever those are. Several threads may call `read` at once. Throws
/// InputError at `source`.
[[nodiscard]] std::unique_ptr<NumericArray> numbersOfNpy(const Place& source, std::string name, const NpyHeader& header,
                                                         std::uint64_t size, ByteReader read);

} // namespace warpfit
