#include "core/base/file_lock.h"
#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpfit {

FileLock::FileLock(std::filesystem::path path) : m_path(std::move(path))
{
    for (;; close(m_descriptor)) {
        m_descriptor = open(m_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (m_descriptor < 0)
            throw OutputError(concat(m_path.string(), ": cannot be written: ", lastSystemError(), "."));
        if (struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
            fcntl(m_descriptor, F_OFD_SETLK, &whole) != 0) {
            m_state = errno == EAGAIN || errno == EACCES ? State::HeldByAnother : State::Unsupported;
            return;
        }
        // The last holder may have removed the file after it was opened here.
        struct stat opened {};
        struct stat named {};
        if (fstat(m_descriptor, &opened) == 0 && stat(m_path.c_str(), &named) == 0 && opened.st_ino == named.st_ino)
            return;
    }
}

FileLock::~FileLock()
{
    if (m_state != State::HeldByAnother)
        unlink(m_path.c_str());
    close(m_descriptor);
}

} // namespace warpfit
