#include "core/io/data/numeric_array.h"

#include "core/base/text.h"
#include "core/io/arrays/strided.h"
#include "core/io/files/zero_tail.h"

namespace warpfit {
namespace {

class ViewedArray final : public NumericArray {
public:
    ViewedArray(const std::string& name, const ArrayView& array)
        : m_array(array), m_info(curvesInfo({name}, array.dimensions, std::string(sampleName(array.type))))
    {
    }

    [[nodiscard]] const Info& info() const override { return m_info; }
    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        for (std::int64_t i = 0; i < rows.count; ++i)
            m_array.read((rows.first + i) * m_info.length + part.first, part.count, out + i * part.count);
    }

private:
    ArrayView m_array;
    Info m_info;
};

class TransposedArray final : public NumericArray {
public:
    explicit TransposedArray(std::unique_ptr<NumericArray> array) : m_array(std::move(array)), m_info(m_array->info())
    {
        std::swap(m_info.rows, m_info.length);
        std::swap(m_info.chunkRows, m_info.chunkLength);
        m_info.isStoredByColumn = !m_info.isStoredByColumn;
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        if (rows.count <= 1) {
            m_array->read(part, rows, out);
            return;
        }
        // A stretch of the other array's rows ends where its chunks do, if they are not too long.
        const std::int64_t most = (1 << 20) / rows.count + 1;
        const std::int64_t stretch = most < m_info.chunkLength ? most : most - most % m_info.chunkLength;
        Numbers values;
        for (std::int64_t done = 0; done < part.count; done += stretch) {
            const auto count = static_cast<std::size_t>(std::min(stretch, part.count - done));
            const auto width = static_cast<std::size_t>(rows.count);
            values.resize(count * width);
            m_array->read({part.first + done, static_cast<std::int64_t>(count)}, rows, values.data());
            transpose({reinterpret_cast<const std::byte*>(values.data()), count, width, width, sizeof(double)},
                      reinterpret_cast<std::byte*>(out + done), part.count);
        }
    }

private:
    std::unique_ptr<NumericArray> m_array;
    Info m_info;
};

} // namespace

std::unique_ptr<NumericArray> transposed(std::unique_ptr<NumericArray> array)
{
    return std::make_unique<TransposedArray>(std::move(array));
}

std::unique_ptr<NumericArray> numbersOfArray(const std::string& name, const ArrayView& array)
{
    return std::make_unique<ViewedArray>(name, array);
}

NumericArray::Info curvesInfo(const Place& source, const std::vector<std::uint64_t>& dimensions, std::string type)
{
    if (dimensions.empty() || dimensions.size() > 2)
        throw InputError(source, concat("the array has ", counted(std::ssize(dimensions), "dimension"),
                                        ", but curves need 1 (a curve) or 2 (a curve in each row)."));
    return {.type = std::move(type),
            .rows = static_cast<std::int64_t>(dimensions.size() == 2 ? dimensions.front() : 1),
            .length = static_cast<std::int64_t>(dimensions.back()),
            .isOneDimensional = dimensions.size() == 1};
}

std::unique_ptr<NumericArray> wholeCurves(const std::filesystem::path& path, std::unique_ptr<NumericArray> array)
{
    const NumericArray::Info& info = array->info();
    const bool byColumn = info.isStoredByColumn;
    const auto read = [&](std::int64_t item, IndexRange part, double* out) {
        array->read(byColumn ? part : IndexRange{item, 1}, byColumn ? IndexRange{item, 1} : part, out);
    };
    const Stack stack{byColumn ? info.length : info.rows, byColumn ? info.rows : info.length, read};
    if (const auto tail = zeroTailOf(path, stack); tail && tail->cutsStack())
        refuseAsCutShort(path, *tail, byColumn ? "column" : "curve");
    return array;
}

} // namespace warpfit
