#pragma once

// The tables in shared/cases/files and shared/data/files, with the answers that each folder's expected.md or SOURCES.md
// gives. The tests of `run`, `inspect` and the import dialog all go through this list.

#include "tests/support/workspace.h"

namespace warpfit::test {

struct TableCase {
    /// A column of table.csv, and what its first rows hold.
    struct Values {
        std::string column;
        Numbers values;
    };

    std::string folder; ///< under cases/files; empty for a file in data/files
    std::string file;
    std::string job;   ///< a file in the folder, or else the keys of a transform
    std::size_t rows;  ///< of the file's first table of data; 0 if the file is refused
    std::string names; ///< of the curves or data sets, between bars; empty not to check them
    std::vector<Values> expected = {};
    std::vector<std::string> overrides = {};
    std::string warning = {};
    std::string error = {};

    [[nodiscard]] std::string title() const;
    /// Copies its files to the workspace. False if they are not on this machine.
    [[nodiscard]] bool copyTo(const Workspace& space) const;
    [[nodiscard]] Result run(const Workspace& space) const;
};

[[nodiscard]] const std::vector<TableCase>& tableCases();
/// Makes a row of test data for each, with its index in the column `number`.
void addTableCaseRows();

} // namespace warpfit::test
