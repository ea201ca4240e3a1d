#pragma once

// What a typed spec keeps of where its values were written, for the faults that show only once the data are read.

#include "core/base/errors.h"
#include "core/io/data/input.h"

namespace warpfit {

/// A setting's key, and the place of its value in the job, or of the nearest section that the job has.
struct SettingPlace {
    std::string key;
    Place place;

    /// Throws an InputError that says "`key` `problem`".
    [[noreturn]] void fail(std::string_view problem) const;
};

/// A setting's value with its place.
template <class T>
struct Located : SettingPlace {
    T value{};
};

/// The files, patterns and arrays that a setting names. Nothing is looked for until `resolve`.
struct InputList : SettingPlace {
    struct Name {
        Input input;
        Place place;
    };

    std::vector<Name> names;
    bool isPlural = false; ///< written as a list or a pattern, even if that gives one file

    /// The inputs, with each pattern's matches in natural order. Throws InputError if a file does not exist.
    [[nodiscard]] std::vector<Input> resolve() const;
    /// For a setting that takes one file and no array. Throws InputError if it names anything else.
    [[nodiscard]] std::filesystem::path oneFile(std::string_view what) const;
};

/// Whether `a` comes before `b` when runs of digits count as numbers: a, a_1, a_2, a_10.
[[nodiscard]] bool inNaturalOrder(const std::filesystem::path& a, const std::filesystem::path& b);

} // namespace warpfit
