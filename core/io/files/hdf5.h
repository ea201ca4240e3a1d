#pragma once

// Owners and helpers for HDF5's C API, which one global lock makes thread-safe (its C++ API is not covered).

#include "core/base/errors.h"
#include "core/io/files/pending_file.h"

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace warpfit::h5 {

/// A failed call, in the library's words. Callers add the file's name.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Stops HDF5 printing its errors. Each thread must call this before its first HDF5 call.
void beQuiet();
[[noreturn]] void throwLastError();

/// Passes on a call's result, or throws if it is HDF5's sign of failure.
template <class Status>
Status checked(Status status)
{
    if (status < 0)
        throwLastError();
    return status;
}

/// Calls `work`, and turns HDF5's errors into InputErrors that name the file and `what` in it.
template <class Work>
auto reading(const std::filesystem::path& path, const std::string& what, const Work& work)
{
    beQuiet();
    try {
        return work();
    } catch (const Error& error) {
        throw InputError({path.string()}, what + " cannot be read: " + error.what() + ".");
    }
}

/// Owns any kind of HDF5 identifier.
class Handle {
public:
    explicit Handle(hid_t id) : m_id(checked(id)) {}
    Handle(Handle&& other) noexcept : m_id(std::exchange(other.m_id, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&&) = delete;
    ~Handle();

    operator hid_t() const { return m_id; }
    /// Closes it now, so that a failure to write what is buffered is seen.
    void close();

private:
    hid_t m_id;
};

/// For a cache of chunks. At 1, HDF5 never evicts a chunk that was read in part, so the cache grows without limit.
constexpr double evictionWeight = 0.75;

/// Opens it for reading, once a second process has survived doing so.
[[nodiscard]] Handle openFile(const std::filesystem::path& path);
/// For that process.
[[nodiscard]] Handle openUntried(const std::filesystem::path& path);
/// Makes `pending` an HDF5 file and lets `fill` write to its root. Throws OutputError.
void writeFile(PendingFile& pending, const std::function<void(hid_t)>& fill);
/// A group that remembers the order in which its members were made.
[[nodiscard]] Handle createGroup(hid_t parent, const std::string& name);
[[nodiscard]] Handle open(hid_t parent, const std::string& name);
[[nodiscard]] bool exists(hid_t parent, const std::string& name);
/// The names in a group. Only one from `createGroup` knows the order of their making.
[[nodiscard]] std::vector<std::string> members(hid_t group, H5_index_t order = H5_INDEX_CRT_ORDER);

/// Of the file that really holds the object.
[[nodiscard]] std::string fileNameOf(hid_t object);
/// A text that is the same for an object under any name and through any link.
[[nodiscard]] std::string identityOf(hid_t object);
/// HDF5 does not check the encoding of text. What is not UTF-8 is taken for Latin-1.
[[nodiscard]] std::string asUtf8(std::string text);

[[nodiscard]] std::vector<hsize_t> shapeOf(hid_t dataset);
/// Throws if the file does not hold all the values that the dataset's shape promises.
void requireStored(hid_t dataset);
/// UTF-8 text of `length` bytes, or of any length.
[[nodiscard]] Handle textType(std::size_t length = H5T_VARIABLE);

/// No dimensions make a scalar.
Handle writeArray(hid_t parent, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                  const void* values);
void writeText(hid_t parent, const std::string& name, const std::string& text);
/// The same at a fixed length. HDF5 keeps other text in a heap with no checksum, and can hang in a damaged one.
void writeFixedText(hid_t parent, const std::string& name, const std::string& text);
[[nodiscard]] std::string readText(hid_t parent, const std::string& name);
[[nodiscard]] std::vector<std::string> readTexts(hid_t dataset);

template <class T>
[[nodiscard]] std::vector<T> readArray(hid_t dataset, hid_t type)
{
    requireStored(dataset);
    std::vector<T> values(checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))));
    if (!values.empty())
        checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(values.data())));
    return values;
}

void writeAttribute(hid_t object, const char* name, hid_t type, const void* value);
void writeTextAttribute(hid_t object, const char* name, const std::string& text);
/// Nothing if there is no such attribute, or it is not one number.
[[nodiscard]] std::optional<double> readNumberAttribute(hid_t object, const char* name);
/// Empty if there is no such attribute, or it is not one text.
[[nodiscard]] std::string readTextAttribute(hid_t object, const char* name);

} // namespace warpfit::h5
