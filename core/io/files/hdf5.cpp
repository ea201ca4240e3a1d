#include "core/io/files/hdf5.h"

#include "core/base/text.h"
#include "core/io/files/hdf5_chunks.h"
#include "core/io/files/hdf5_external.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/files/hdf5_lzf.h"
#include "core/io/files/hdf5_trial.h"
#include "core/io/files/hdf5_virtual.h"
#include "core/io/files/text_encoding.h"

#include <algorithm>
#include <array>

namespace warpfit::h5 {
namespace {

/// Users' files are often on network drives, which refuse HDF5's locks.
Handle unlockedAccess()
{
    beQuiet();
    [[maybe_unused]] static const bool once = registerLzf() && registerFilters();
    Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_file_locking(access, false, true));
    return access;
}

bool isScalar(hid_t space)
{
    return H5Sget_simple_extent_npoints(Handle(space)) == 1;
}

/// Whether the library has met a version of some structure that it does not know. An object's header is not counted,
/// since its version has not changed since HDF5 1.8, and damage shows there first.
bool isTooNew(std::string_view cause)
{
    return cause.find("version number") != std::string_view::npos &&
           std::ranges::any_of(std::array{"superblock", " message"},
                               [cause](const char* part) { return cause.find(part) != std::string_view::npos; });
}

std::string takeText(char* fromLibrary)
{
    std::string text = fromLibrary ? fromLibrary : "";
    H5free_memory(fromLibrary);
    return text;
}

} // namespace

void beQuiet()
{
    // HDF5 1.10 crashes in its exit handler over a file that it could not close, as on a full disk.
    [[maybe_unused]] static const herr_t once = H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void throwLastError()
{
    std::string cause;
    const auto keepInnermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* kept) -> herr_t {
        auto& text = *static_cast<std::string*>(kept);
        const std::string description = error->desc ? error->desc : "";
        if (text.empty() || description.starts_with("required filter"))
            text = description;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, &cause);
    if (isTooNew(cause)) {
        cause = concat("it is from a newer HDF5 than this Warpfit's ", H5_VERS_MAJOR, ".", H5_VERS_MINOR, " (", cause,
                       "). Save it in an older format, as with h5py's libver='earliest'");
    }
    if (cause.starts_with("required filter"))
        cause += ". Save it with gzip, LZF, LZ4, zstd, blosc or bitshuffle, which need no plugin";
    throw Error(cause.empty() ? "HDF5 gives no reason" : cause);
}

Handle::~Handle()
{
    if (m_id >= 0)
        H5Idec_ref(m_id);
}

void Handle::close()
{
    checked(H5Idec_ref(std::exchange(m_id, H5I_INVALID_HID)));
}

Handle openFile(const std::filesystem::path& path)
{
    requireSound(path);
    return openUntried(path);
}

Handle openUntried(const std::filesystem::path& path)
{
    const Handle access = unlockedAccess();
    // Blocks are smaller than many files' chunks, and the default cache of 1 MiB would inflate those again and again.
    checked(H5Pset_cache(access, 0, 10007, std::size_t{64} << 20U, evictionWeight));
    return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

void writeFile(PendingFile& pending, const std::function<void(hid_t)>& fill)
{
    try {
        // From 1.8 on, the structure has checksums. Without them, damage can crash the library or hide a dataset.
        const Handle access = unlockedAccess();
        checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
        // Values are written at once. HDF5 1.14 crashes after a dataset could not write them as it was closed.
        checked(H5Pset_sieve_buf_size(access, 0));
        Handle file(H5Fcreate(pending.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
        fill(file);
        file.close();
    } catch (const Error&) {
        throw pending.error();
    }
}

Handle createGroup(hid_t parent, const std::string& name)
{
    const Handle creation(H5Pcreate(H5P_GROUP_CREATE));
    checked(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    return Handle(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT));
}

Handle open(hid_t parent, const std::string& name)
{
    return Handle(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
}

bool exists(hid_t parent, const std::string& name)
{
    return H5Lexists(parent, name.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> members(hid_t group, H5_index_t order)
{
    std::vector<std::string> names;
    const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* kept) -> herr_t {
        static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
        return 0;
    };
    checked(H5Literate(group, order, H5_ITER_INC, nullptr, keep, &names));
    return names;
}

std::string fileNameOf(hid_t object)
{
    std::string name(checked(H5Fget_name(object, nullptr, 0)), '\0');
    checked(H5Fget_name(object, name.data(), name.size() + 1));
    return name;
}

std::string identityOf(hid_t object)
{
    H5O_info_t info{};
    checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    // A linked file gets a new number each time that it is opened, so it is known by its path. Finding that is slow.
    thread_local std::pair<unsigned long, std::string> lastFile;
    if (lastFile.second.empty() || lastFile.first != info.fileno) {
        std::error_code failure;
        const std::filesystem::path path = std::filesystem::canonical(fileNameOf(object), failure);
        lastFile = {info.fileno, failure ? fileNameOf(object) : path.string()};
    }
    return concat(lastFile.second, ":", info.addr);
}

std::string asUtf8(std::string text)
{
    if (validUtf8(text) == text)
        return text;
    return decodeText(std::move(text), "iso-8859-1").text;
}

std::vector<hsize_t> shapeOf(hid_t dataset)
{
    const Handle space(H5Dget_space(dataset));
    std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
    checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    return shape;
}

void requireStored(hid_t dataset)
{
    const Handle creation(H5Dget_create_plist(dataset));
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_VIRTUAL) {
        requireSources(dataset, creation);
        return;
    }
    if (layout == H5D_CHUNKED) {
        const std::optional<UnwrittenChunk> gap = firstUnwrittenChunk(dataset);
        if (!gap)
            return;
        std::vector<std::string> indices;
        for (const hsize_t index : gap->start)
            indices.push_back(concat(index));
        throw Error(concat("its shape promises ", gap->promisedChunks, " chunks, but the file holds only ",
                           gap->storedChunks, ". The first that was never written starts at [", join(indices, ", "),
                           "]. Save a copy of the part that was written"));
    }
    requireRawFiles(dataset, creation);
    const hsize_t stored =
        H5Dget_storage_size(dataset) / std::max<std::size_t>(H5Tget_size(Handle(H5Dget_type(dataset))), 1);
    double promised = 1;
    for (const hsize_t length : shapeOf(dataset))
        promised *= static_cast<double>(length);
    if (promised > static_cast<double>(stored))
        throw Error(concat("its shape promises ", promised, " values, but the file holds only ", stored));
}

Handle textType(std::size_t length)
{
    Handle type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, length));
    checked(H5Tset_cset(type, H5T_CSET_UTF8));
    if (length != H5T_VARIABLE)
        checked(H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
}

Handle writeArray(hid_t parent, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                  const void* values)
{
    const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    Handle dataset(H5Dcreate2(parent, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(space) > 0)
        checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return dataset;
}

void writeText(hid_t parent, const std::string& name, const std::string& text)
{
    const char* letters = text.c_str();
    writeArray(parent, name, textType(), {}, static_cast<const void*>(&letters));
}

void writeFixedText(hid_t parent, const std::string& name, const std::string& text)
{
    writeArray(parent, name, textType(text.size() + 1), {}, text.c_str());
}

std::vector<std::string> readTexts(hid_t dataset)
{
    const Handle type(H5Dget_type(dataset));
    if (H5Tget_class(type) != H5T_STRING)
        throw Error("it is not text");
    std::vector<std::string> texts;
    if (H5Tis_variable_str(type) > 0) {
        for (char* letters : readArray<char*>(dataset, type))
            texts.push_back(takeText(letters));
        return texts;
    }
    requireStored(dataset);
    const std::size_t length = H5Tget_size(type);
    std::string all(length * checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))), '\0');
    checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()));
    for (std::size_t first = 0; first < all.size(); first += length) {
        const std::string_view text = std::string_view(all).substr(first, length);
        texts.emplace_back(text.substr(0, text.find('\0')));
    }
    return texts;
}

std::string readText(hid_t parent, const std::string& name)
{
    const Handle dataset = open(parent, name);
    if (!isScalar(H5Dget_space(dataset)))
        throw Error(concat(name, " is not one piece of text"));
    return readTexts(dataset).at(0);
}

void writeAttribute(hid_t object, const char* name, hid_t type, const void* value)
{
    const Handle attribute(H5Acreate2(object, name, type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(attribute, type, value));
}

void writeTextAttribute(hid_t object, const char* name, const std::string& text)
{
    const char* letters = text.c_str();
    writeAttribute(object, name, textType(), static_cast<const void*>(&letters));
}

std::optional<double> readNumberAttribute(hid_t object, const char* name)
{
    if (H5Aexists(object, name) <= 0)
        return std::nullopt;
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    double value = 0;
    if (!isScalar(H5Aget_space(attribute)) || H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) < 0)
        return std::nullopt;
    return value;
}

std::string readTextAttribute(hid_t object, const char* name)
{
    if (H5Aexists(object, name) <= 0)
        return {};
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute));
    if (H5Tget_class(type) != H5T_STRING || !isScalar(H5Aget_space(attribute)))
        return {};
    if (H5Tis_variable_str(type) <= 0) {
        std::string text(H5Tget_size(type), '\0');
        checked(H5Aread(attribute, type, text.data()));
        return text.substr(0, text.find('\0'));
    }
    char* letters = nullptr;
    checked(H5Aread(attribute, type, static_cast<void*>(&letters)));
    return takeText(letters);
}

} // namespace warpfit::h5
