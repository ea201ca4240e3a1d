#include "core/analyses/power/neural/network_file.h"

#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/image_file.h"
#include "core/io/images/image_series.h"

namespace warpfit::power {
namespace {

template <class Value>
struct Dataset {
    std::string name;
    std::vector<hsize_t> shape;
    Value* values;
};

/// The file's datasets, each with its shape and its place in `network`, which may be const.
auto datasetsOf(auto& network)
{
    const auto inputs = static_cast<hsize_t>(network.inputs);
    std::vector<Dataset<std::remove_reference_t<decltype(network.mean[0])>>> datasets{{"mean", {inputs}, network.mean},
                                                                                      {"sd", {inputs}, network.sd}};
    for (int number = 0; number < layerCount; ++number) {
        const Layer layer = layerAt(number);
        const auto outputs = static_cast<hsize_t>(layer.outputs);
        datasets.push_back({concat("w", number + 1),
                            {number == 0 ? inputs : static_cast<hsize_t>(layer.inputs), outputs},
                            network.parameters + layer.first});
        datasets.push_back({concat("b", number + 1), {outputs}, network.parameters + layer.biases()});
    }
    return datasets;
}

void readWeights(hid_t root, const Place& place, Network<float>& network)
{
    const std::vector<hsize_t> inputs = h5::shapeOf(h5::open(root, "mean"));
    network.inputs = inputs.size() == 1 && inputs[0] <= maxInputs ? static_cast<int>(inputs[0]) : 0;
    for (const auto& [name, shape, values] : datasetsOf(network)) {
        if (!h5::exists(root, name))
            throw InputError(place, concat("the network has no dataset ", name, ". The file is damaged."));
        const h5::Handle dataset = h5::open(root, name);
        if (h5::shapeOf(dataset) != shape)
            throw InputError(place,
                             concat("the network's dataset ", name, " has the wrong shape. The file is damaged."));
        std::ranges::copy(h5::readArray<float>(dataset, H5T_NATIVE_FLOAT), values);
    }
}

} // namespace

std::string TrainedNetwork::checksum() const
{
    std::uint64_t sum = 0;
    std::int64_t part = 0;
    for (const std::span<const std::byte> bytes : std::initializer_list<std::span<const std::byte>>{
             std::as_bytes(std::span(network.parameters)), std::as_bytes(std::span(network.mean)),
             std::as_bytes(std::span(network.sd)), std::as_bytes(std::span(job)), std::as_bytes(std::span(&ks, 1))})
        sum += imageChecksum(bytes, {part++, 1});
    return checksumText(sum);
}

void writeNetworkFile(PendingFile& file, const TrainedNetwork& trained)
{
    h5::writeFile(file, [&trained](hid_t root) {
        const int passed = trained.passed() ? 1 : 0;
        h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &networkFormatVersion);
        h5::writeTextAttribute(root, "job", trained.job);
        h5::writeAttribute(root, "ks", H5T_NATIVE_DOUBLE, &trained.ks);
        h5::writeAttribute(root, "passed", H5T_NATIVE_INT, &passed);
        h5::writeTextAttribute(root, "checksum", trained.checksum());
        for (const auto& [name, shape, values] : datasetsOf(trained.network))
            h5::writeArray(root, name, H5T_NATIVE_FLOAT, shape, values);
    });
}

TrainedNetwork readNetworkFile(const std::filesystem::path& path)
{
    const Place place{path.string()};
    const auto refuseOther = [&place] {
        return InputError(place, "this is not a network. A job with task: train writes one, as network.h5.");
    };
    if (sniffFormat(path) != FileFormat::Hdf5)
        throw refuseOther();
    return h5::reading(path, "the network", [&] {
        const h5::Handle root = h5::openFile(path);
        const std::optional<double> version = h5::readNumberAttribute(root, "format_version");
        if (!version || !h5::exists(root, "mean"))
            throw refuseOther();
        if (*version != networkFormatVersion) {
            throw InputError(place,
                             concat("the network has format version ", *version, ", but this Warpfit reads only ",
                                    networkFormatVersion, ". Use a newer one."));
        }
        TrainedNetwork trained{.job = h5::readTextAttribute(root, "job"),
                               .ks = h5::readNumberAttribute(root, "ks").value_or(1)};
        readWeights(root, place, trained.network);
        if (trained.checksum() != h5::readTextAttribute(root, "checksum"))
            throw InputError(place, "the network's weights or attributes have changed since its calibration. The file "
                                    "is damaged or was edited; train it again.");
        return trained;
    });
}

} // namespace warpfit::power
