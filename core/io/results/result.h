#pragma once

#include "core/io/data/input.h"
#include "core/io/data/json.h"
#include "core/io/data/numeric_array.h"
#include "core/io/data/table.h"
#include <functional>
#include <map>
#include <stop_token>

namespace warpfit {

class PendingFile;

/// The version of result.h5 and summary.json.
constexpr int resultFormatVersion = 1;

/// An image with square pixels, row by row.
struct Picture {
    int width = 0;
    int height = 0;
    double pixelNm = 1;
    std::vector<float> pixels;
};

/// Numbers in any number of dimensions, the last varying fastest.
struct Array {
    std::vector<std::uint64_t> shape;
    Numbers values;
    std::string unit;
    bool isWhole = false; ///< so that it is written as integers
};

/// A row of numbers that may be too long to hold.
struct LongArray {
    std::shared_ptr<const NumericArray> values;
    std::string unit;
    std::map<std::string, std::variant<double, std::string>>
        attributes; ///< which are written, on it and on its group, but not read back
};

struct Result;

/// What the writer of an extra file is given.
struct FileWriting {
    PendingFile& file;
    const Result& result; ///< with its summary complete
    int threads = 1;
    std::stop_token stop;
};

using FileWriter = std::function<void(const FileWriting&)>;

/// All that a run found: what result.h5 holds.
struct Result {
    std::string job; ///< as YAML, with every default filled in and absolute paths
    Json summary;
    Table table;
    std::optional<Integers> keptRows; ///< the rows of table.csv, where that is not all
    /// What some of the table's columns were before a correction. In result.h5 these stand in `/table`.
    std::vector<Column> uncorrected;
    std::optional<Picture> render;
    std::map<std::string, Table> tables; ///< beside the main one, by name
    std::map<std::string, Array> arrays; ///< by path: "covariance", "draws/K"
    std::map<std::string, LongArray> longArrays;
    std::map<std::string, FileWriter> files; ///< by name, beside table.csv, result.h5 and summary.json
    std::vector<InputRecord> inputs;

    [[nodiscard]] TableRows kept() const { return TableRows(table, keptRows ? &*keptRows : nullptr); }
    /// Has `tables[name]` written as name.csv too.
    void addCsvOf(const std::string& name);
};

} // namespace warpfit
