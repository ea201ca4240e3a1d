#include "core/io/files/pending_file.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include <re2/re2.h>

namespace warpfit {

namespace fs = std::filesystem;

PendingFile::PendingFile(fs::path destination)
    : m_destination(std::move(destination)),
      m_draft(m_destination.parent_path() / concat(".", m_destination.filename().string(), ".", processId(), ".part")),
      m_stream(m_draft, std::ios::binary)
{
    if (!m_stream)
        throw error();
}

PendingFile::~PendingFile()
{
    std::error_code ignored;
    fs::remove(m_draft, ignored);
}

void PendingFile::append(std::string_view bytes)
{
    if (!m_stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())))
        throw error();
}

void PendingFile::finish()
{
    if (!m_stream.is_open())
        return;
    m_stream.close();
    if (!m_stream)
        throw error();
    flushToDisk(m_draft);
}

void PendingFile::publish()
{
    finish();
    std::error_code failure;
    if (const fs::file_status earlier = fs::status(m_destination, failure); fs::is_regular_file(earlier))
        fs::permissions(m_draft, earlier.permissions(), failure); // some file systems have no modes
    fs::rename(m_draft, m_destination, failure);
    if (failure)
        throw error();
}

OutputError PendingFile::error() const
{
    const std::string cause = lastSystemError();
    return OutputError{concat(m_destination.string(), ": cannot be written: ", cause, ".")};
}

void writeTextFile(const fs::path& path, std::string_view text)
{
    PendingFile file(path);
    file.append(text);
    file.publish();
}

void removeDrafts(const fs::path& folder, const std::vector<std::string>& names)
{
    static const RE2 draft(R"(\.+(.+?)(?:\.\d+\.part)+)"); // a writer may make a draft of the draft
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (std::string name;
            RE2::FullMatch(entry.path().filename().string(), draft, &name) && std::ranges::count(names, name) > 0)
            fs::remove(entry.path(), ignored);
    }
}

void makeOutputFolder(const fs::path& folder)
{
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure)
        throw OutputError(concat(folder.string(), ": cannot be made a folder: ", failure.message(), "."));
    try {
        const PendingFile probe(folder / "probe");
    } catch (const OutputError&) {
        throw OutputError(concat(folder.string(), ": files cannot be written there: ", lastSystemError(), "."));
    }
}

} // namespace warpfit
