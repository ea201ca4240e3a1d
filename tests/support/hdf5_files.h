#pragma once

// Writes HDF5 files through the library's own calls.

#include "core/io/files/hdf5.h"
#include "core/io/files/hdf5_lzf.h"

namespace warpfit::test {

/// As h5py does by default. Warpfit's own format is too old for virtual datasets.
inline void saveHdf5(const std::filesystem::path& path, const std::function<void(hid_t)>& fill)
{
    h5::beQuiet();
    h5::registerLzf();
    h5::Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    fill(file);
    file.close();
}

/// The properties of a dataset with these chunks, and these of HDF5's filters in this order.
inline h5::Handle chunked(const std::vector<hsize_t>& chunk, const std::vector<H5Z_filter_t>& filters = {})
{
    h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    h5::checked(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    const unsigned level = 1;
    for (const H5Z_filter_t filter : filters)
        h5::checked(H5Pset_filter(creation, filter, H5Z_FLAG_OPTIONAL, filter == H5Z_FILTER_DEFLATE ? 1 : 0, &level));
    return creation;
}

inline h5::Handle spaceOf(const std::vector<hsize_t>& shape)
{
    return h5::Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

/// Stores `values` as `type`, in groups that it makes as needed. With no values, nothing is written.
inline h5::Handle addDataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                             const std::vector<double>& values, hid_t creation = H5P_DEFAULT)
{
    const h5::Handle links(H5Pcreate(H5P_LINK_CREATE));
    h5::checked(H5Pset_create_intermediate_group(links, 1));
    h5::Handle dataset(H5Dcreate2(file, name.c_str(), type, spaceOf(shape), links, creation, H5P_DEFAULT));
    if (!values.empty())
        h5::checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    return dataset;
}

} // namespace warpfit::test
