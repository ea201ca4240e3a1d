#pragma once

#include "core/io/arrays/dataset_list.h"
#include "core/io/data/table.h"
#include "core/io/files/hdf5.h"

namespace warpfit::xpcs {

/// An HDF5 file whose small datasets are read by name. Every failure is an InputError that names it.
class Hdf5Fields {
public:
    explicit Hdf5Fields(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] const h5::Handle& file() const { return m_file; }
    [[noreturn]] void fail(const std::string& cause) const;

    [[nodiscard]] bool has(const std::string& name) const;
    /// The datasets whose paths begin with `prefix`, in the order of their names.
    [[nodiscard]] std::vector<DatasetInfo> under(std::string_view prefix) const;
    [[nodiscard]] std::vector<hsize_t> shape(const std::string& name) const;
    /// These two give an empty list if there is no such dataset.
    [[nodiscard]] Numbers numbers(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> texts(const std::string& name) const;
    /// `purpose` says what the dataset gives, for the message that it is missing.
    [[nodiscard]] Numbers required(const std::string& name, const char* purpose) const;

private:
    std::filesystem::path m_path;
    h5::Handle m_file;
};

} // namespace warpfit::xpcs
