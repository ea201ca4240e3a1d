#pragma once

#include "core/analyses/xpcs/output/findings.h"

namespace warpfit::xpcs {

/// What the names of the arrays of a file or a ring start with. `kind` is "files" or "rings", and there are `count`.
[[nodiscard]] std::string arrayPrefix(const char* kind, std::size_t index, std::size_t count);

/// Puts the findings of each file and ring into one result.
class ResultBuilder {
public:
    /// With `namesSources`, each row says which of the files it is from.
    ResultBuilder(std::size_t files, bool namesSources) : m_fileCount(files), m_namesSources(namesSources) {}

    /// `parts` are the file's rings or its one part, and must not be none. With `namesRings`, each row has a q.
    void addFile(const std::string& source, std::vector<Findings> parts, bool namesRings);
    /// Adds curves to the last file's.
    void addCurves(std::vector<G2Curve> curves);
    [[nodiscard]] Result result() &&;

private:
    struct FileCurves {
        std::string source;
        double dt = 1;
        std::vector<G2Curve> curves;
    };

    void addRow(RowTable& table, Findings::Row cells) const;
    void addG2();

    std::size_t m_fileCount;
    bool m_namesSources;
    Result m_result;
    RowTable m_rows;
    RowTable m_rates;
    RowTable m_optima;
    std::vector<FileCurves> m_files;
    std::vector<Json> m_summaries;
};

} // namespace warpfit::xpcs
