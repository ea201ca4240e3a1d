#pragma once

#include "core/job/settings/schema.h"

#include <array>

namespace warpfit {

/// A job's values, read through its schema. Asking for a key that has neither a value nor a default is our bug.
class Settings {
public:
    /// Checks every key and value; throws InputError. Paths are relative to `folder`. The schema must outlive this.
    Settings(Node root, const Schema& schema, std::filesystem::path folder);

    [[nodiscard]] const Node& root() const { return m_root; }
    [[nodiscard]] const Schema& schema() const { return *m_schema; }

    /// The value, or its default.
    [[nodiscard]] Node value(std::string_view key) const;
    /// Whether the job itself gives a value.
    [[nodiscard]] bool has(std::string_view key) const { return m_root.find(key) != nullptr; }
    [[nodiscard]] std::string text(std::string_view key) const;
    [[nodiscard]] double number(std::string_view key) const;
    [[nodiscard]] std::int64_t integer(std::string_view key) const;
    [[nodiscard]] bool flag(std::string_view key) const;
    /// Nothing where there is no value, or a word such as `auto`, or a path.
    [[nodiscard]] std::optional<double> optionalNumber(std::string_view key) const;
    [[nodiscard]] std::vector<double> numbers(std::string_view key) const;
    /// `whole` with the ends that the job gives put in its place.
    [[nodiscard]] std::array<double, 2> interval(std::string_view key, std::array<double, 2> whole) const;
    /// The files named, with each glob's matches in natural order. Throws InputError if one does not exist.
    [[nodiscard]] std::vector<std::filesystem::path> files(std::string_view key) const;

    /// These settings with other values at some dotted keys, checked.
    [[nodiscard]] Settings with(const std::vector<std::pair<std::string, Node>>& changes) const;
    /// For a repeatable mapping: these settings with each of the given mappings in its place. None if it is not given.
    [[nodiscard]] std::vector<Settings> each(const std::string& key) const;

    /// Throws InputError for a required key with no value, and for a value whose setting does not apply.
    void checkPresence() const;
    /// Warnings of the keys that are given but not used.
    [[nodiscard]] std::vector<std::string> unusedKeys() const;

    /// Throws an InputError that says "`key` `problem`", at the key's value or as near to it as the job goes.
    [[noreturn]] void fail(const std::string& key, std::string_view problem) const;

    /// The job with its defaults written out and its paths made absolute.
    [[nodiscard]] Node resolved() const;

private:
    Node m_root;
    const Schema* m_schema;
    std::filesystem::path m_folder;
};

/// Whether the setting means anything in this job, which need not be valid.
[[nodiscard]] bool applies(const Setting& setting, const Node& job, const Schema& schema);

/// `job` with each path that it gives replaced by `change(path)`.
[[nodiscard]] Node withPaths(Node job, const Schema& schema,
                             const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

/// Whether `a` comes before `b` when runs of digits count as numbers: a, a_1, a_2, a_10.
[[nodiscard]] bool inNaturalOrder(const std::filesystem::path& a, const std::filesystem::path& b);

/// Where a path in a job leads. A relative one starts at the job's `folder`, and one that begins with ~/ at the home
/// folder.
[[nodiscard]] std::filesystem::path pathFrom(const std::filesystem::path& folder, const std::filesystem::path& path);

} // namespace warpfit
