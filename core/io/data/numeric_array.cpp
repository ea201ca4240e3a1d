#include "core/io/data/numeric_array.h"

#include "core/base/text.h"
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

} // namespace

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
    const auto read = [&array](std::int64_t row, IndexRange part, double* out) { array->read({row, 1}, part, out); };
    if (const auto tail = zeroTailOf(path, {array->info().rows, array->info().length, read}); tail && tail->cutsStack())
        refuseAsCutShort(path, *tail, "curve");
    return array;
}

} // namespace warpfit
