#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warpfit {

/// A dataset of an HDF5 file, or an array of a .npz.
struct DatasetInfo {
    std::string path;
    std::vector<std::uint64_t> dimensions; ///< as its writer saw them, which for MATLAB is the reverse of the file's
    std::string type;                      ///< "uint16", "text", "compound"
    bool isFromMatlab = false;
    std::string problem;  ///< why it cannot be opened; then little else is known
    std::string identity; ///< its file and its address there; empty in a .npz

    /// Whether they are one dataset, perhaps under two names.
    [[nodiscard]] bool isSameAs(const DatasetInfo& other) const
    {
        return identity.empty() ? path == other.path : identity == other.identity;
    }
    [[nodiscard]] bool holdsNumbers() const;
    /// Whether it is numbers in one or two dimensions.
    [[nodiscard]] bool holdsCurves() const;
    /// Whether it is numbers in three dimensions, and perhaps more of length 1.
    [[nodiscard]] bool holdsStack() const;
    /// Whether it is a list of records.
    [[nodiscard]] bool holdsTable() const;
    /// Whether it cannot be opened, and might be numbers.
    [[nodiscard]] bool mayHideNumbers() const { return !problem.empty() && type == "unknown"; }
    /// "1000 × 11 × 11"
    [[nodiscard]] std::string shapeText() const;
    /// "/a cannot be read: why."
    [[nodiscard]] std::string problemText() const;
};

/// Every dataset in and under a group of an HDF5 file, through all kinds of link. One with several names is listed
/// once. Throws InputError.
[[nodiscard]] std::vector<DatasetInfo> listDatasets(const std::filesystem::path& path, const std::string& group = {});

/// "/a (2 × 3) or /b (4)"; of very many, the first.
[[nodiscard]] std::string alternativeDatasets(const std::vector<DatasetInfo>& datasets);
/// What to add to a message that finds no suitable dataset: why some cannot be opened.
[[nodiscard]] std::string hiddenDatasetsText(const std::vector<DatasetInfo>& datasets);

namespace h5 {

class Handle;

/// Opens only that dataset, whose name need not start with a slash. Nothing if there is none. Throws Error.
[[nodiscard]] std::optional<DatasetInfo> findDataset(const Handle& file, const std::string& name);
/// As `listDatasets`, of an open file. Throws Error.
[[nodiscard]] std::vector<DatasetInfo> datasetsUnder(const Handle& file, const std::string& group = {});

} // namespace h5
} // namespace warpfit
