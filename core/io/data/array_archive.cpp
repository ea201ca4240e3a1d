#include "core/io/data/array_archive.h"

#include "core/base/text.h"
#include "core/io/files/old_array_formats.h"

namespace warpfit {

DatasetInfo ArrayArchive::requireCurves(const std::string& name, const std::string& key) const
{
    const std::optional<DatasetInfo> found = find(name);
    if (found && found->holdsCurves())
        return *found;
    if (found && !found->problem.empty())
        throw InputError({m_path.string()}, found->problemText(), key);
    std::vector<DatasetInfo> choices = list();
    const std::string hidden = hiddenDatasetsText(choices);
    std::erase_if(choices, std::not_fn(&DatasetInfo::holdsCurves));
    throw InputError(
        {m_path.string()},
        concat("there is no dataset ", inQuotes(name), " of numbers in 1 or 2 dimensions",
               found ? concat(": its shape is ", found->shapeText(), " and its type is ", found->type) : "", ".",
               found && found->type == "NumPy structured" ? " Save each field as an array of its own." : "",
               choices.empty() ? "" : concat(" Choose ", alternativeDatasets(choices), "."), hidden),
        key);
}

std::unique_ptr<ArrayArchive> openArrayArchive(const std::filesystem::path& path)
{
    refuseOldArrayFile(path);
    return isNpzFile(path) ? openNpzArchive(path) : openHdf5Archive(path);
}

} // namespace warpfit
