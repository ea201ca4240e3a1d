#include "core/io/arrays/dataset_list.h"

#include "core/base/text.h"
#include "core/io/arrays/stack_axes.h"
#include "core/io/files/hdf5.h"

#include <algorithm>
#include <deque>
#include <set>

namespace warpfit {
namespace h5 {
namespace {

/// h5py and MATLAB store complex numbers as records.
bool isComplex(hid_t compound)
{
    const auto hasPair = [compound](const char* first, const char* second) {
        return H5Tget_member_index(compound, first) == 0 && H5Tget_member_index(compound, second) == 1;
    };
    return H5Tget_nmembers(compound) == 2 && (hasPair("r", "i") || hasPair("real", "imag"));
}

std::string nameOfType(hid_t type)
{
    const std::size_t bits = 8 * H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return concat(H5Tget_sign(type) == H5T_SGN_NONE ? "uint" : "int", bits);
    case H5T_FLOAT:
        return concat("float", bits);
    case H5T_STRING:
        return "text";
    case H5T_COMPOUND:
        return isComplex(type) ? "complex" : "compound";
    case H5T_ENUM:
        return "enum";
    default:
        return "other";
    }
}

DatasetInfo describeDataset(hid_t dataset, const std::string& name)
{
    const std::vector<hsize_t> shape = shapeOf(dataset);
    DatasetInfo info{name, {shape.begin(), shape.end()}, nameOfType(Handle(H5Dget_type(dataset)))};
    info.identity = identityOf(dataset);
    if (H5Aexists(dataset, "MATLAB_class") > 0) {
        info.isFromMatlab = true;
        std::ranges::reverse(info.dimensions);
        if (readTextAttribute(dataset, "MATLAB_class") == "char")
            info.type = "text";
        if (H5Aexists(dataset, "MATLAB_object_decode") > 0) // its numbers point to a table, a string or a date
            info.type = "MATLAB object";
        if (readNumberAttribute(dataset, "MATLAB_empty").value_or(0) != 0) // its numbers are its shape
            info.dimensions = {0, 0};
    }
    if (readTextAttribute(dataset, "NAME").starts_with("This is a netCDF dimension but not a netCDF variable"))
        info.type = "netCDF dimension";
    return info;
}

/// Where a soft or external link points; empty for a hard one.
std::string targetOfLink(hid_t file, const std::string& name)
{
    H5L_info_t link{};
    if (H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
        return {};
    std::string value(link.u.val_size, '\0');
    checked(H5Lget_val(file, name.c_str(), value.data(), value.size(), H5P_DEFAULT));
    if (link.type != H5L_TYPE_EXTERNAL)
        return value.substr(0, value.find('\0'));
    const char* fileName = nullptr;
    const char* object = nullptr;
    checked(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &fileName, &object));
    return concat(object, " in ", fileName);
}

DatasetInfo unreadableDataset(hid_t file, const std::string& name, const Error& error)
{
    const std::string cause = error.what();
    const std::string target = targetOfLink(file, name);
    // HDF5 writes plain numbers in the oldest form of type, so one that is too new is something else.
    return {.path = name,
            .type = cause.find("version number for datatype") == std::string::npos ? "unknown" : "other",
            .problem = target.empty() ? cause : concat("it links to ", target, ", which cannot be opened: ", cause)};
}

/// Follows hard links before others, so that a dataset is listed where it really is.
class DatasetLister {
public:
    explicit DatasetLister(hid_t file) : m_file(file) {}

    std::vector<DatasetInfo> under(const std::string& group) &&
    {
        for (m_waiting = {group}; !m_waiting.empty();) {
            const std::string name = std::move(m_waiting.front());
            m_waiting.pop_front();
            try {
                visit(name);
            } catch (const Error& error) {
                if (name.empty())
                    throw;
                m_datasets.push_back(unreadableDataset(m_file, name, error));
            }
        }
        return std::move(m_datasets);
    }

private:
    void visit(const std::string& name)
    {
        const Handle object = open(m_file, name.empty() ? "/" : name);
        if (!m_seen.insert(identityOf(object)).second)
            return;
        if (H5Iget_type(object) == H5I_DATASET)
            m_datasets.push_back(describeDataset(object, name));
        if (H5Iget_type(object) != H5I_GROUP)
            return;
        using Links = std::vector<std::pair<std::string, bool>>;
        Links links;
        const auto keep = [](hid_t /*group*/, const char* member, const H5L_info_t* link, void* kept) -> herr_t {
            static_cast<Links*>(kept)->emplace_back(member, link->type == H5L_TYPE_HARD);
            return 0;
        };
        checked(H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &links));
        std::vector<std::string> hard;
        for (const auto& [member, isHard] : links) {
            if (name.empty() && member == "#subsystem#") // MATLAB's bookkeeping
                continue;
            if (isHard)
                hard.push_back(concat(name, "/", member));
            else
                m_waiting.push_back(concat(name, "/", member));
        }
        m_waiting.insert(m_waiting.begin(), hard.begin(), hard.end());
    }

    hid_t m_file;
    std::deque<std::string> m_waiting;
    std::set<std::string> m_seen;
    std::vector<DatasetInfo> m_datasets;
};

} // namespace

std::optional<DatasetInfo> findDataset(const Handle& file, const std::string& name)
{
    std::string path;
    std::optional<DatasetInfo> found;
    for (const std::string& part : split(name, '/')) {
        if (part.empty())
            continue;
        if (found || !exists(file, path.append("/").append(part)))
            return std::nullopt;
        try {
            if (const Handle object = open(file, path); H5Iget_type(object) == H5I_DATASET)
                found = describeDataset(object, path);
        } catch (const Error& error) {
            return unreadableDataset(file, path, error);
        }
    }
    return found;
}

std::vector<DatasetInfo> datasetsUnder(const Handle& file, const std::string& group)
{
    return group.empty() || exists(file, group) ? DatasetLister(file).under(group) : std::vector<DatasetInfo>();
}

} // namespace h5

bool DatasetInfo::holdsNumbers() const
{
    return type.starts_with("float") || type.starts_with("int") || type.starts_with("uint");
}

bool DatasetInfo::holdsCurves() const
{
    return holdsNumbers() && (dimensions.size() == 1 || dimensions.size() == 2) &&
           std::ranges::count(dimensions, 0) == 0;
}

bool DatasetInfo::holdsStack() const
{
    return holdsNumbers() && stackShape(dimensions).size() == 3;
}

bool DatasetInfo::holdsTable() const
{
    return type == "compound" && !dimensions.empty() && std::ranges::count(dimensions, 0) == 0 &&
           std::ranges::count(dimensions, 1) + 1 >= std::ssize(dimensions);
}

std::string DatasetInfo::shapeText() const
{
    if (!problem.empty())
        return "unreadable";
    std::vector<std::string> lengths(dimensions.size());
    std::ranges::transform(dimensions, lengths.begin(), [](std::uint64_t length) { return std::to_string(length); });
    return lengths.empty() ? "one value" : join(lengths, " × ");
}

std::string DatasetInfo::problemText() const
{
    return concat(path, " cannot be read: ", problem, ".");
}

std::vector<DatasetInfo> listDatasets(const std::filesystem::path& path, const std::string& group)
{
    return h5::reading(path, "the HDF5 file", [&] { return h5::datasetsUnder(h5::openFile(path), group); });
}

std::string alternativeDatasets(const std::vector<DatasetInfo>& datasets)
{
    constexpr std::size_t maxNamed = 30;
    std::vector<std::string> names(std::min(datasets.size(), maxNamed));
    for (std::size_t i = 0; i < names.size(); ++i)
        names[i] = concat(datasets[i].path, " (", datasets[i].shapeText(), ")");
    if (datasets.size() > maxNamed)
        names.push_back(concat("one of ", datasets.size() - maxNamed, " more"));
    return alternatives(names);
}

std::string hiddenDatasetsText(const std::vector<DatasetInfo>& datasets)
{
    std::string text;
    for (int named = 0; const DatasetInfo& dataset : datasets) {
        if (!dataset.problem.empty() && ++named <= 3)
            text += concat(" ", dataset.problemText());
    }
    return text;
}

} // namespace warpfit
