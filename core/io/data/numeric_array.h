#pragma once

#include "core/io/data/input.h"
#include "core/io/data/table.h"
#include "core/io/images/image_file.h"

#include <filesystem>

namespace warpfit {

/// Numbers of any real or integer type in a NumPy file, an HDF5 file or memory, read as doubles. Several threads may
/// read at once, and every failure is an InputError.
class NumericArray {
public:
    struct Info {
        std::string name; ///< a dataset's path
        std::string unit;
        std::string type; ///< "float32"
        std::int64_t rows = 1;
        std::int64_t length = 0; ///< of each row
        bool isOneDimensional = true;
        bool isStoredByColumn = false;
        std::int64_t chunkRows = 1; ///< how many rows cost no more to read than one
        std::int64_t chunkLength = 1;
    };

    virtual ~NumericArray() = default;

    [[nodiscard]] virtual const Info& info() const = 0;
    /// Part of each of some rows, end to end.
    virtual void read(IndexRange rows, IndexRange part, double* out) const = 0;

    [[nodiscard]] Numbers all() const
    {
        Numbers values(static_cast<std::size_t>(info().rows * info().length));
        read({0, info().rows}, {0, info().length}, values.data());
        return values;
    }
};

/// The values of `array` must outlive it.
[[nodiscard]] std::unique_ptr<NumericArray> numbersOfArray(const std::string& name, const ArrayView& array);
[[nodiscard]] std::unique_ptr<NumericArray> openNpyArray(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<NumericArray> openHdf5Array(const std::filesystem::path& path,
                                                          const std::string& dataset);
/// The columns of a 2-D array as rows.
[[nodiscard]] std::unique_ptr<NumericArray> transposed(std::unique_ptr<NumericArray> array);

/// The shape of curves with these dimensions. Throws InputError unless there are one or two.
[[nodiscard]] NumericArray::Info curvesInfo(const Place& source, const std::vector<std::uint64_t>& dimensions,
                                            std::string type);

/// Passes on an array from the file, unless its curves end in the zeros of a broken copy. Throws InputError.
[[nodiscard]] std::unique_ptr<NumericArray> wholeCurves(const std::filesystem::path& path,
                                                        std::unique_ptr<NumericArray> array);

} // namespace warpfit
