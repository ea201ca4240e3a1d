#pragma once

#include "core/job/settings/located.h"
#include "core/job/settings/schema.h"

#include <array>

namespace warpfit {

/// A warning about some of a job's keys.
struct Warning {
    std::string text;
    std::vector<std::string> keys;
};

/// A job's values, read through its schema. Only the code in a `settings` folder reads them, into typed specs. Asking
/// for a key that has neither a value nor a default is our bug.
class Settings {
public:
    /// Checks every key and value; throws InputError. Paths are relative to `folder`, and a name in `arrays` stands for
    /// that array. The schema and the arrays' values must outlive this.
    Settings(Node root, const Schema& schema, std::filesystem::path folder, NamedArrays arrays = {});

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
    /// For a Choice whose words are in the order of the enumeration.
    template <class Enumeration>
    [[nodiscard]] Enumeration choice(std::string_view key) const
    {
        return static_cast<Enumeration>(choiceIndex(key));
    }
    [[nodiscard]] InputList inputs(const std::string& key) const;
    /// The files among those inputs. Throws InputError if one does not exist.
    [[nodiscard]] std::vector<std::filesystem::path> files(const std::string& key) const;
    [[nodiscard]] bool hasArrays() const { return !m_arrays.empty(); }

    [[nodiscard]] SettingPlace placeOf(const std::string& key) const;
    template <class T>
    [[nodiscard]] Located<T> located(const std::string& key, T value) const
    {
        return {placeOf(key), std::move(value)};
    }

    /// These settings with other values at some dotted keys, checked.
    [[nodiscard]] Settings with(const std::vector<std::pair<std::string, Node>>& changes) const;
    /// For a repeatable mapping: these settings with each of the given mappings in its place. None if it is not given.
    [[nodiscard]] std::vector<Settings> each(const std::string& key) const;

    /// Throws InputError for a required key with no value, and for a value whose setting does not apply.
    void checkPresence() const;
    /// Warnings of the keys that are given but not used.
    [[nodiscard]] std::vector<Warning> unusedKeys() const;

    /// Throws an InputError that says "`key` `problem`", at the key's value or as near to it as the job goes.
    [[noreturn]] void fail(const std::string& key, std::string_view problem) const { placeOf(key).fail(problem); }

    /// The job with its defaults written out and its paths made absolute.
    [[nodiscard]] Node resolved() const;

private:
    [[nodiscard]] std::size_t choiceIndex(std::string_view key) const;

    Node m_root;
    const Schema* m_schema;
    std::filesystem::path m_folder;
    NamedArrays m_arrays;
};

/// Whether the setting means anything in this job, which need not be valid.
[[nodiscard]] bool applies(const Setting& setting, const Node& job, const Schema& schema);

/// `job` with each path that it gives replaced by `change(path)`.
[[nodiscard]] Node withPaths(Node job, const Schema& schema,
                             const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

/// Where a path in a job leads. A relative one starts at the job's `folder`, and one that begins with ~/ at the home
/// folder.
[[nodiscard]] std::filesystem::path pathFrom(const std::filesystem::path& folder, const std::filesystem::path& path);

} // namespace warpfit
