#pragma once

#include "core/base/system.h"

#include <tiffio.h>

#include <filesystem>
#include <string>

namespace warpfit {

/// An open libtiff file that keeps its errors instead of printing them. For one thread at a time.
class TiffHandle {
public:
    TiffHandle(const std::filesystem::path& path, const char* mode);
    /// Reads the file as if this directory were its first. libtiff would otherwise walk the chain of pages to reach it.
    /// `file` must outlive the handle.
    TiffHandle(const InputFile& file, std::uint64_t directory);
    ~TiffHandle();
    TiffHandle(const TiffHandle&) = delete;
    TiffHandle& operator=(const TiffHandle&) = delete;

    /// Null if the file could not be opened.
    [[nodiscard]] TIFF* get() const { return m_tiff; }
    /// The first error since the last call; empty if there was none.
    [[nodiscard]] std::string takeError();

    /// A field of the current page. `T` must be the type that libtiff documents for the tag.
    template <class T>
    [[nodiscard]] T field(ttag_t tag) const
    {
        T value{};
        TIFFGetFieldDefaulted(m_tiff, tag, &value);
        return value;
    }

private:
    struct Source;

    std::unique_ptr<Source> m_source;
    std::string m_error;
    TIFF* m_tiff = nullptr;
};

} // namespace warpfit
