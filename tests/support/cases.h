#pragma once

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

/// Copies a case, such as "safety/csv-zero-tail", to the workspace. The cases are beside the reference data.
[[nodiscard]] inline bool copyCase(const Workspace& space, const std::string& name)
{
    const std::filesystem::path folder = dataFolder() / "../cases" / name;
    if (!std::filesystem::exists(folder))
        return false;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.is_regular_file())
            space.write(entry.path().filename(), space.read(entry.path()));
    }
    return true;
}

} // namespace warpfit::test

#define NEED_CASE(space, name)                                                                                         \
    if (!::warpfit::test::copyCase(space, name))                                                                       \
    SKIP_VISIBLY("the cases are not beside the reference data; set WARPFIT_TEST_DATA")
