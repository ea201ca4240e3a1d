#include "core/analyses/xpcs/input/partition.h"

#include "core/analyses/xpcs/input/hdf5_fields.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {

Partition Partition::read(const Hdf5Fields& fields, const std::string& group)
{
    Partition partition{fields.required(group + "/dynamic_v_list_dim0", "the bins' q"),
                        fields.required(group + "/dynamic_v_list_dim1", "the bins' phi"),
                        fields.numbers(group + "/dynamic_index_mapping")};
    const auto cellCount = static_cast<double>(partition.firstAxis.size() * partition.secondAxis.size());
    if (cellCount > 1e7)
        fields.fail(concat(group, " has ", cellCount, " cells, but the limit is ten million."));
    if (partition.cells.empty()) {
        partition.cells.resize(static_cast<std::size_t>(cellCount));
        std::iota(partition.cells.begin(), partition.cells.end(), 0);
    }
    for (const double cell : partition.cells) {
        if (cell < 0 || cell >= cellCount || cell != std::floor(cell))
            fields.fail(concat(group, "/dynamic_index_mapping has the cell ", cell,
                               ", but the lists of q and phi make cells 0 to ", cellCount - 1, "."));
    }
    if (const std::vector<std::string> names = fields.texts(group + "/map_names"); !names.empty())
        partition.axisNames = names;
    return partition;
}

Partition Partition::of(const std::vector<Bin>& bins)
{
    const auto axisOf = [&bins](double Bin::*part) {
        Numbers values(bins.size());
        std::ranges::transform(bins, values.begin(), part);
        std::ranges::sort(values);
        values.erase(std::ranges::unique(values).begin(), values.end());
        return values;
    };
    const auto placeIn = [](const Numbers& axis, double value) {
        return std::ranges::lower_bound(axis, value) - axis.begin();
    };
    Partition partition{axisOf(&Bin::q), axisOf(&Bin::phi)};
    for (const Bin& bin : bins)
        partition.cells.push_back(
            static_cast<double>(placeIn(partition.firstAxis, bin.q) * std::ssize(partition.secondAxis) +
                                placeIn(partition.secondAxis, bin.phi)));
    return partition;
}

void Partition::place(MapFile& file, const std::vector<int>& numbers) const
{
    if (lowerCase(join(axisNames, " ")) != "q phi") {
        file.placing = Placing::NotByQ;
        file.axes = join(axisNames, " and ");
    }
    for (const int number : numbers) {
        const auto cell = static_cast<std::size_t>(cells.at(number));
        file.bins.push_back(file.placing == Placing::NotByQ
                                ? Bin{notANumber, 0}
                                : Bin{firstAxis[cell / secondAxis.size()], secondAxis[cell % secondAxis.size()]});
    }
}

} // namespace warpfit::xpcs
