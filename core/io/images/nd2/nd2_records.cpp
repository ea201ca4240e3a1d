#include "core/io/images/nd2/nd2_records.h"

#include "core/base/text.h"

#include <algorithm>
#include <bit>
#include <zlib.h>

namespace warpfit {
namespace {

enum class Nd2Type : std::uint8_t {
    Flag = 1,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Real,
    Pointer,
    Text,
    Bytes,
    Group = 11,
    Deflated = 76
};

class Nd2RecordParser {
public:
    explicit Nd2RecordParser(const Place& file) : m_file(file) {}

    /// Removes the record from the start of `rest`.
    Nd2Record take(std::string_view& rest, int depth)
    {
        constexpr int deepest = 64;
        constexpr int maxRecords = 1'000'000;
        if (depth > deepest || ++m_records > maxRecords) {
            throw InputError(m_file, concat("its ND2 metadata are beyond the limit of ", groupedNumber(maxRecords),
                                            " records, nested ", deepest, " deep."));
        }
        const std::string_view whole = rest;
        const auto type = static_cast<Nd2Type>(number(rest, 1));
        const std::uint64_t nameUnits = number(rest, 1);
        if (type == Nd2Type::Deflated)
            return takeDeflated(rest, depth);
        Nd2Record record;
        const std::string_view name = bytes(rest, 2 * nameUnits);
        for (std::size_t i = 0; i < name.size() && name[i] != '\0'; i += 2) // the names that are needed are in ASCII
            record.name += name[i];
        if (type == Nd2Type::Group) {
            const std::uint64_t members = number(rest, 4);
            // The size counts from the record's start. An offset for each member follows it.
            const std::uint64_t size = number(rest, 8);
            std::string_view inside = bytes(rest, size - (whole.size() - rest.size()));
            while (record.members.size() < members && !inside.empty())
                record.members.push_back(take(inside, depth + 1));
            rest.remove_prefix(std::min(rest.size(), 8 * members));
        } else if (type == Nd2Type::Text) {
            for (std::string_view unit = bytes(rest, 2); littleEndianNumber(unit) != 0; unit = bytes(rest, 2))
                record.bytes += unit;
        } else if (type == Nd2Type::Bytes) {
            record.bytes = bytes(rest, number(rest, 8));
        } else {
            record.number = takeNumber(rest, type);
        }
        return record;
    }

private:
    [[noreturn]] void refuse() const { throw InputError(m_file, "its ND2 metadata are damaged."); }

    std::string_view bytes(std::string_view& rest, std::uint64_t count) const
    {
        if (count > rest.size())
            refuse();
        const std::string_view taken = rest.substr(0, count);
        rest.remove_prefix(count);
        return taken;
    }

    std::uint64_t number(std::string_view& rest, std::size_t size) const
    {
        return littleEndianNumber(bytes(rest, size));
    }

    double takeNumber(std::string_view& rest, Nd2Type type) const
    {
        switch (type) {
        case Nd2Type::Flag:
            return static_cast<double>(number(rest, 1));
        case Nd2Type::Int32:
            return static_cast<std::int32_t>(number(rest, 4));
        case Nd2Type::Uint32:
            return static_cast<double>(number(rest, 4));
        case Nd2Type::Int64:
            return static_cast<double>(static_cast<std::int64_t>(number(rest, 8)));
        case Nd2Type::Uint64:
        case Nd2Type::Pointer:
            return static_cast<double>(number(rest, 8));
        case Nd2Type::Real:
            return std::bit_cast<double>(number(rest, 8));
        default:
            refuse();
        }
    }

    /// After ten more bytes, all the rest is a record in zlib's format.
    Nd2Record takeDeflated(std::string_view& rest, int depth)
    {
        static_cast<void>(bytes(rest, 10));
        const std::string_view deflated = bytes(rest, rest.size());
        std::string inflated;
        for (std::size_t room = 1 << 16;; room *= 4) {
            inflated.resize(std::min(room, m_inflatableBytes));
            uLongf length = inflated.size();
            const int status = uncompress(reinterpret_cast<Bytef*>(inflated.data()), &length,
                                          reinterpret_cast<const Bytef*>(deflated.data()), deflated.size());
            if (status == Z_OK) {
                m_inflatableBytes -= length;
                std::string_view inside(inflated.data(), length);
                return take(inside, depth + 1);
            }
            if (status != Z_BUF_ERROR)
                refuse();
            if (room >= m_inflatableBytes)
                throw InputError(m_file, concat("its ND2 metadata inflate beyond the limit of ",
                                                byteSize(maxNd2MetadataBytes), "."));
        }
    }

    const Place& m_file;
    int m_records = 0;
    std::size_t m_inflatableBytes = maxNd2MetadataBytes;
};

} // namespace

const Nd2Record* Nd2Record::find(std::string_view member) const
{
    const auto found = std::ranges::find(members, member, &Nd2Record::name);
    return found == members.end() ? nullptr : &*found;
}

const Nd2Record& Nd2Record::operator[](std::string_view member) const
{
    static const Nd2Record none;
    const Nd2Record* found = find(member);
    return found ? *found : none;
}

std::int64_t Nd2Record::count() const
{
    return number > 0 ? static_cast<std::int64_t>(std::min(number, 4294967295.0)) : 0;
}

Nd2Record parseNd2Records(std::string_view chunk, const Place& file)
{
    return Nd2RecordParser(file).take(chunk, 0);
}

std::uint64_t littleEndianNumber(std::string_view bytes)
{
    std::uint64_t number = 0;
    for (std::size_t i = bytes.size(); i-- > 0;)
        number = number << 8U | static_cast<unsigned char>(bytes[i]);
    return number;
}

} // namespace warpfit
