#pragma once

#include "core/job/settings/settings.h"

namespace warpfit::ui {

/// What preferences.yaml says, for the window. The command line reads its `performance` section too.
struct Preferences {
    Settings settings;
    std::string notice; ///< of a damaged file, in whose place there are defaults

    /// Reads the file anew.
    static const Preferences& load();
    /// As they were last loaded.
    [[nodiscard]] static const Preferences& current();
    /// Sets a key in the file, or removes it, and loads that. A damaged file is kept under another name. Throws
    /// InputError for a bad value, or OutputError.
    static void save(const std::string& key, const std::optional<Node>& value);
};

} // namespace warpfit::ui
