#include "core/io/files/hdf5_lzf.h"

#include <cerrno>
#include <hdf5.h>
#include <lzf.h>

namespace warpfit::h5 {
namespace {

/// Replaces `*buffer` and returns its new length, or 0 for failure. The third of h5py's values is a chunk's size.
std::size_t applyLzf(unsigned flags, std::size_t valueCount, const unsigned* values, std::size_t length,
                     std::size_t* capacity, void** buffer)
{
    const bool unpacks = (flags & H5Z_FLAG_REVERSE) != 0;
    const std::size_t longest = unpacks ? 132 * length : length; // that LZF can make of it
    for (std::size_t room = unpacks && valueCount > 2 && values[2] > 0 ? values[2] : length; room >> 32U == 0;
         room *= 2) {
        void* result = H5allocate_memory(room, false);
        if (!result)
            return 0;
        errno = 0;
        const unsigned made = (unpacks ? lzf_decompress : lzf_compress)(*buffer, static_cast<unsigned>(length), result,
                                                                        static_cast<unsigned>(room));
        const bool needsRoom = errno == E2BIG && room < longest;
        H5free_memory(made > 0 ? *buffer : result);
        if (made > 0) {
            *buffer = result;
            *capacity = room;
        }
        if (made > 0 || !needsRoom)
            return made;
    }
    return 0;
}

} // namespace

bool registerLzf()
{
    static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzfFilter, 1, 1, "lzf", nullptr, nullptr, applyLzf};
    return H5Zregister(&filter) >= 0;
}

} // namespace warpfit::h5
