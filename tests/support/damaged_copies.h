#pragma once

#include "tests/support/workspace.h"

namespace warpfit::test {

/// A file of each kind that Warpfit writes or reads, and copies of it that stopped part-way.
class DamagedCopies {
public:
    struct Copy {
        std::size_t keptBytes = 0;
        bool isZeroFilled = false; ///< or else merely short
        std::string bytes;

        [[nodiscard]] std::string description() const;
    };

    /// Their files' names.
    [[nodiscard]] static const std::vector<std::string>& kinds();

    /// Writes the whole file to the workspace, and a job.yaml that reads it.
    DamagedCopies(const Workspace& space, const std::string& kind);

    [[nodiscard]] const std::string& whole() const { return m_whole; }
    /// Cut at so many places, the last a byte before the end, in both ways. None equals the whole.
    [[nodiscard]] std::vector<Copy> copies(int places) const { return of(m_whole, places); }
    [[nodiscard]] static std::vector<Copy> of(const std::string& whole, int places);

private:
    std::string m_whole;
};

} // namespace warpfit::test
