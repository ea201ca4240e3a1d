#include "core/io/files/hdf5_external.h"

#include "core/base/c_library.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::h5 {
namespace {

/// The folder that HDF5 chose when it opened the dataset.
std::filesystem::path rawFolderOf(hid_t dataset)
{
    const Handle access(H5Dget_access_plist(dataset));
    std::string folder(checked(H5Pget_efile_prefix(access, nullptr, 0)), '\0');
    checked(H5Pget_efile_prefix(access, folder.data(), folder.size() + 1));
    return folder;
}

} // namespace

void seekRawFilesBesideTheirOwner()
{
    // Unlike a property list, the variable also reaches the sources that HDF5 opens for a virtual dataset.
    setDefaultVariable("HDF5_EXTFILE_PREFIX", "${ORIGIN}");
}

void requireRawFiles(hid_t dataset, hid_t creation)
{
    const int count = checked(H5Pget_external_count(creation));
    if (count == 0)
        return;
    const std::filesystem::path folder = rawFolderOf(dataset);
    hsize_t left = checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))) *
                   H5Tget_size(Handle(H5Dget_type(dataset)));
    for (int i = 0; i < count && left > 0; ++i) {
        std::string name(4096, '\0');
        off_t offset = 0;
        hsize_t room = 0;
        checked(H5Pget_external(creation, i, name.size() - 1, name.data(), &offset, &room));
        name.resize(name.find('\0'));
        const std::filesystem::path path = folder / name;
        const std::string where = concat("its values are in the raw file ", path.lexically_normal().string());
        std::error_code failure;
        const std::uintmax_t size = std::filesystem::file_size(path, failure);
        if (failure)
            throw Error(concat(where, ", which is missing. Copy it there"));
        const hsize_t taken = std::min(room, left);
        if (const hsize_t end = static_cast<hsize_t>(offset) + taken; size < end)
            throw Error(concat(where, ", which has only ", size, " of ", end, " bytes. It may have been cut short"));
        left -= taken;
    }
}

} // namespace warpfit::h5
