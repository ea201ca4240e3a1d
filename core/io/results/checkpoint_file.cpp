#include "core/io/results/checkpoint_file.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"

#include <cmath>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

struct Frame {
    std::uint64_t length = 0;
    std::uint64_t jobDigest = 0;
    std::uint64_t checksum = 0; ///< of the record, seeded with the digest
};

} // namespace

CheckpointFile::CheckpointFile(fs::path path, Header header) : m_path(std::move(path)), m_header(std::move(header))
{
    h5::beQuiet();
    PendingFile file(m_path);
    h5::writeFile(file, [this](hid_t root) {
        h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &checkpointFormatVersion);
        h5::writeFixedText(root, "checkpoint_of", m_header.job);
        h5::writeFixedText(root, "given", m_header.givenJob);
        h5::writeFixedText(root, "inputs", jsonText(m_header.inputs));
    });
    m_end = fs::file_size(file.path());
    file.publish();
}

CheckpointFile::CheckpointFile(fs::path path) : m_path(std::move(path)), m_reader(m_path, std::ios::binary)
{
    m_size = InputFile(m_path).size();
    h5::reading(m_path, "the checkpoint", [this] {
        const h5::Handle file = h5::openFile(m_path);
        const double version = h5::readNumberAttribute(file, "format_version").value_or(0);
        m_header.formatVersion = static_cast<int>(std::fmin(std::fmax(version, 0), 1e6));
        if (version > checkpointFormatVersion)
            return;
        m_header.job = h5::readText(file, "checkpoint_of");
        m_header.givenJob = version > 1 ? h5::readText(file, "given") : "";
        const std::string inputs = h5::readText(file, "inputs");
        m_header.inputs = Json::parse(inputs, nullptr, false);
        if (!inputs.ends_with('\n') || !m_header.inputs.is_array() ||
            !std::ranges::all_of(m_header.inputs, &Json::is_object))
            throw h5::Error("its list of inputs is damaged");
        haddr_t end = 0;
        h5::checked(H5Fget_eoa(file, &end));
        m_end = end;
    });
}

bool CheckpointFile::isForeign(const fs::path& path)
{
    if (std::error_code ignored; !fs::is_regular_file(fs::symlink_status(path, ignored)))
        return true;
    constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
    const std::string head = InputFile(path).head(signature.size());
    if (!signature.starts_with(head.substr(0, head.find_last_not_of('\0') + 1)))
        return true;
    try {
        return std::ranges::count(h5::members(h5::openFile(path), H5_INDEX_NAME), "checkpoint_of") == 0;
    } catch (const h5::Error&) {
        return false;
    }
}

std::optional<CheckpointFile::Entry> CheckpointFile::peek()
{
    Frame frame;
    if (m_reader.tellg() != static_cast<std::streamoff>(m_end))
        m_reader.seekg(static_cast<std::streamoff>(m_end));
    if (!m_reader.read(reinterpret_cast<char*>(&frame), sizeof frame) || frame.length == 0 ||
        frame.length > m_size - m_end)
        return std::nullopt;
    BlockOutput record(frame.length);
    if (!m_reader.read(reinterpret_cast<char*>(record.data()), std::ssize(record)) ||
        checksumOf(record, frame.jobDigest) != frame.checksum)
        return std::nullopt;
    m_peekedEnd = m_end + sizeof frame + frame.length;
    return Entry{frame.jobDigest, std::move(record)};
}

void CheckpointFile::append(std::uint64_t jobDigest, const std::vector<BlockOutput>& records)
{
    m_reader.close();
    std::error_code failure;
    fs::resize_file(m_path, m_end, failure);
    if (failure)
        throw OutputError(concat(m_path.string(), ": cannot be written: ", failure.message(), "."));
    std::ofstream out(m_path, std::ios::binary | std::ios::app);
    for (const BlockOutput& record : records) {
        const Frame frame{record.size(), jobDigest, checksumOf(record, jobDigest)};
        out.write(reinterpret_cast<const char*>(&frame), sizeof frame);
        out.write(reinterpret_cast<const char*>(record.data()), std::ssize(record));
        m_end += sizeof frame + record.size();
    }
    out.close();
    if (!out)
        throw OutputError(concat(m_path.string(), ": cannot be written: ", lastSystemError(), "."));
    flushToDisk(m_path);
}

} // namespace warpfit
