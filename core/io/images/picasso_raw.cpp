#include "core/io/images/picasso_raw.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/zero_tail.h"

#include <bit>
#include <yaml-cpp/yaml.h>

namespace warpfit {
namespace {

/// The first document of the .yaml file. Later ones tell what was done with the movie.
class RawHeader {
public:
    explicit RawHeader(const std::filesystem::path& path) : m_name(path.string()), m_text(InputFile(path).head(1 << 24))
    {
        removePadding(m_text, path);
        try {
            m_root = YAML::Load(m_text);
        } catch (const YAML::Exception& error) {
            throw InputError({m_name, error.mark.line + 1, error.mark.column + 1},
                             concat("this is not valid YAML: ", error.msg, "."));
        }
    }

    [[nodiscard]] std::uint64_t count(const char* key) const
    {
        const auto number = parseInteger(value(key).Scalar());
        if (!number || *number < 1)
            refuse(key, "a whole number, at least 1");
        return *number;
    }

    [[nodiscard]] SampleType type() const
    {
        using enum SampleType;
        for (const SampleType type : {U8, I8, U16, I16, U32, I32, F32, F64}) {
            if (sampleName(type) == value("Data Type").Scalar())
                return type;
        }
        refuse("Data Type", concat("NumPy's name, such as uint16, for one of the ", readableSampleTypes));
    }

    [[nodiscard]] std::endian byteOrder() const
    {
        const YAML::Node order = value("Byte Order");
        // To YAML a bare > is the start of an empty text.
        const std::string sign = order.Scalar().empty() ? m_text.substr(order.Mark().pos, 1) : order.Scalar();
        if (sign != "<" && sign != ">")
            refuse("Byte Order", "< or >");
        return sign == "<" ? std::endian::little : std::endian::big;
    }

private:
    [[nodiscard]] YAML::Node value(const char* key) const
    {
        if (!m_root.IsMap() || !m_root[key] || !m_root[key].IsScalar())
            throw InputError({m_name}, concat("it does not give the movie's ", key, "."));
        return m_root[key];
    }

    [[noreturn]] void refuse(const char* key, std::string_view wanted) const
    {
        const YAML::Node given = value(key);
        throw InputError({m_name, given.Mark().line + 1, given.Mark().column + 1},
                         concat(key, " is ", inQuotes(given.Scalar()), ", but must be ", wanted, "."));
    }

    std::string m_name;
    std::string m_text;
    YAML::Node m_root;
};

class RawFile final : public ImageFile {
public:
    RawFile(const std::filesystem::path& path, const RawHeader& header)
        : m_info{.path = path,
                 .format = "Picasso raw",
                 .shape = checkedShape({path.string()},
                                       {header.count("Frames"), header.count("Height"), header.count("Width")},
                                       header.type())},
          m_swapped(header.byteOrder() != std::endian::native)
    {
        ImageShape& shape = m_info.shape;
        const std::uint64_t bytes = InputFile(path).size();
        const auto held = static_cast<std::int64_t>(bytes / shape.imageBytes());
        if (held == 0 || (held >= shape.count && bytes != shape.count * shape.imageBytes())) {
            throw InputError({path.string()}, concat("it has ", bytes, " bytes, which is not the ",
                                                     counted(shape.count, "frame"), " of ", shape.sizeText(), " ",
                                                     sampleName(shape.type), " that its .yaml file describes."));
        }
        if (held < shape.count) {
            shape.count = held;
            m_info.warnings.push_back(cutShortWarning(m_info));
        }
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        InputFile(m_info.path).read(images.first * m_info.shape.imageBytes(), out);
        if (m_swapped)
            swapByteOrder(out, m_info.shape.type);
    }

private:
    ImageFileInfo m_info;
    bool m_swapped;
};

} // namespace

std::unique_ptr<ImageFile> openPicassoRaw(const std::filesystem::path& path)
{
    const std::filesystem::path header = std::filesystem::path(path).replace_extension(".yaml");
    if (std::error_code ignored; !std::filesystem::exists(header, ignored)) {
        throw InputError({path.string()},
                         concat("a raw movie needs ", header.filename().string(),
                                " beside it, with its Byte Order, Data Type, Frames, Height and Width."));
    }
    return std::make_unique<RawFile>(path, RawHeader(header));
}

} // namespace warpfit
