#pragma once

#include "core/io/arrays/dataset_list.h"
#include "core/io/data/numeric_array.h"

namespace warpfit {

/// An HDF5 file or a .npz, whose arrays have names. It is for one thread, and every failure is an InputError.
class ArrayArchive {
public:
    explicit ArrayArchive(std::filesystem::path path) : m_path(std::move(path)) {}
    virtual ~ArrayArchive() = default;

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] virtual std::vector<DatasetInfo> list() const = 0;
    /// Looks at no other array. Nothing if there is none of this name.
    [[nodiscard]] virtual std::optional<DatasetInfo> find(const std::string& name) const = 0;
    /// For one that `holdsCurves`. It may outlive the archive.
    [[nodiscard]] virtual std::unique_ptr<NumericArray> open(const DatasetInfo& dataset) const = 0;

    /// As `find`, but the array must hold curves. The error lists those that do, and names the job's `key`.
    [[nodiscard]] DatasetInfo requireCurves(const std::string& name, const std::string& key = {}) const;

private:
    std::filesystem::path m_path;
};

/// Whether it is a zip archive that begins with a .npy file.
[[nodiscard]] bool isNpzFile(const std::filesystem::path& path);

/// Judges the format by the file's content.
[[nodiscard]] std::unique_ptr<ArrayArchive> openArrayArchive(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<ArrayArchive> openHdf5Archive(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<ArrayArchive> openNpzArchive(const std::filesystem::path& path);

} // namespace warpfit
