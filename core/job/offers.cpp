#include "core/job/offers.h"

#include "core/base/text.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/images/image_file.h"
#include "core/job/settings/settings.h"
#include "core/tables/table_file.h"

#include <algorithm>

namespace warpfit {
namespace {

void addOnce(std::vector<Offer>& offers, Offer offer)
{
    constexpr std::size_t most = 200;
    if (!offer.value.empty() && offers.size() < most && std::ranges::count(offers, offer.value, &Offer::value) == 0)
        offers.push_back(std::move(offer));
}

std::vector<Offer> labelsOf(const tables::DataTable& table, const tables::DataColumn& column)
{
    constexpr std::size_t most = 12;
    std::vector<Offer> labels;
    for (std::size_t row = 0; row < std::min<std::size_t>(table.rowCount(), 2000) && labels.size() <= most; ++row) {
        const std::string label = table.written(row, column);
        addOnce(labels, {label, label});
    }
    return labels.size() > most ? std::vector<Offer>() : labels;
}

} // namespace

Offers offersOfInput(const Node& input, const std::filesystem::path& folder, const std::stop_token& stop)
{
    const Node& name = input.items.empty() ? input : input.items.front();
    const std::filesystem::path path = InputList{{}, {{Input(pathFrom(folder, name.text))}}}.resolve().at(0).path;
    const FileFormat format = sniffFormat(path);
    Offers offers;
    if (format == FileFormat::Hdf5) {
        for (const DatasetInfo& dataset : listDatasets(path)) {
            if (dataset.holdsNumbers())
                addOnce(offers["datasets"], {dataset.path, concat(dataset.path, " (", dataset.shapeText(), ")")});
        }
        offers["columns"] = offers["datasets"];
    }
    if (format == FileFormat::Hdf5 || format == FileFormat::Npy || isCameraFile(path))
        return offers;
    for (const tables::DataTable& table : tables::readTables(path, {.maxBytes = 1 << 16}, stop).tables) {
        addOnce(offers["tables"], {table.name, table.name});
        for (const tables::DataColumn& column : table.columns) {
            addOnce(offers["columns"],
                    {column.name, column.unit.empty() ? column.name : concat(column.name, " (", column.unit, ")")});
            if (const std::string list = "labels of " + column.name; offers.size() < 200 && !offers.contains(list))
                offers[list] = labelsOf(table, column);
        }
    }
    return offers;
}

} // namespace warpfit
