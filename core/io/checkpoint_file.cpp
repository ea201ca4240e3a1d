#include "core/io/checkpoint_file.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/hdf5.h"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

struct Frame {
    std::uint64_t length = 0;
    std::uint64_t checksum = 0;
};

} // namespace

CheckpointFile::CheckpointFile(fs::path path, Header header) : m_path(std::move(path)), m_header(std::move(header))
{
    h5::beQuiet();
    PendingFile file(m_path);
    h5::writeFile(file, [this](hid_t root) {
        h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &checkpointFormatVersion);
        h5::writeFixedText(root, "checkpoint_of", m_header.job);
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
        if (const double version = h5::readNumberAttribute(file, "format_version").value_or(0);
            version != checkpointFormatVersion) {
            throw InputError({m_path.string()}, concat("its format_version is ", version, ", but this Warpfit reads ",
                                                       checkpointFormatVersion, "."));
        }
        m_header = {h5::readText(file, "checkpoint_of"), Json::parse(h5::readText(file, "inputs"), nullptr, false)};
        if (!m_header.inputs.is_array())
            throw h5::Error("its list of inputs is damaged");
        haddr_t end = 0;
        h5::checked(H5Fget_eoa(file, &end));
        m_end = end;
    });
}

std::optional<BlockOutput> CheckpointFile::peek()
{
    Frame frame;
    if (m_reader.tellg() != static_cast<std::streamoff>(m_end))
        m_reader.seekg(static_cast<std::streamoff>(m_end));
    if (!m_reader.read(reinterpret_cast<char*>(&frame), sizeof frame) || frame.length > m_size - m_end)
        return std::nullopt;
    BlockOutput record(frame.length);
    if (!m_reader.read(reinterpret_cast<char*>(record.data()), std::ssize(record)) ||
        checksumOf(record) != frame.checksum)
        return std::nullopt;
    m_peekedEnd = m_end + sizeof frame + frame.length;
    return record;
}

void CheckpointFile::append(const std::vector<BlockOutput>& records)
{
    m_reader.close();
    std::error_code failure;
    fs::resize_file(m_path, m_end, failure);
    if (failure)
        throw OutputError(concat(m_path.string(), ": cannot be written: ", failure.message(), "."));
    std::ofstream out(m_path, std::ios::binary | std::ios::app);
    for (const BlockOutput& record : records) {
        const Frame frame{record.size(), checksumOf(record)};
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
