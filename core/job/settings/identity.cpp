#include "core/job/settings/identity.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include "core/job/run_job.h"

namespace warpfit {
namespace {

namespace fs = std::filesystem;
using Values = std::map<std::string, std::string>;

/// An interrupted run has about a second to write its checkpoint.
constexpr std::uint64_t maxBytesToChecksum = 256U << 20U;

std::string plainText(const Node& node)
{
    if (node.isScalar()) {
        if (const auto whole = parseInteger(node.text))
            return concat(*whole);
        const auto number = parseNumber(node.text);
        return number ? exactNumber(*number) : concat(node.text.size(), ":", node.text);
    }
    std::string text = "(";
    for (const Node& item : node.items)
        text += concat(plainText(item), " ");
    for (const Entry& entry : node.entries)
        text += concat(entry.key, "=", plainText(entry.value), " ");
    return text + ")";
}

void addValues(const Node& section, const std::string& prefix, const Schema& schema, Values& values)
{
    for (const Entry& entry : section.entries) {
        const std::string key = prefix + entry.key;
        if (key == "performance" || key == "checkpoint_s" || entry.value.isNull())
            continue;
        // Within a setting, order may matter, as that of a grid's keys does.
        if (entry.value.isMap() && !schema.find(key))
            addValues(entry.value, key + ".", schema, values);
        else
            values[key] = plainText(entry.value);
    }
}

Values valuesOf(const Node& job, const Schema& schema)
{
    Values values;
    addValues(withPaths(job, schema, [](const fs::path& path) { return path.filename(); }), "", schema, values);
    return values;
}

std::optional<std::string> firstDifferenceThat(const std::function<bool(const std::string&)>& counts,
                                               const Node& earlier, const Settings& job)
{
    if (const Node* analysis = earlier.find("analysis"); !analysis || analysis->text != job.text("analysis"))
        return "analysis";
    std::vector<Values::value_type> differing;
    std::ranges::set_symmetric_difference(valuesOf(earlier, job.schema()), valuesOf(job.resolved(), job.schema()),
                                          std::back_inserter(differing));
    const auto found = std::ranges::find_if(differing, counts, &Values::value_type::first);
    return found == differing.end() ? std::nullopt : std::optional(found->first);
}

std::string contentChecksum(const fs::path& path)
{
    const InputFile file(path);
    std::vector<std::byte> buffer(1 << 18);
    std::uint64_t sum = 0;
    for (std::uint64_t offset = 0; offset < file.size(); offset += buffer.size()) {
        const auto part = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), file.size() - offset));
        file.read(offset, part);
        sum += checksumOf(part, offset);
    }
    return checksumText(sum);
}

} // namespace

std::optional<std::string> firstDifference(const Node& earlier, const Settings& job)
{
    return firstDifferenceThat([](const std::string& /*key*/) { return true; }, earlier, job);
}

std::optional<std::string> firstChange(const Node& earlier, const std::optional<Node>& given, const Settings& job)
{
    const auto wasGiven = [&](const std::string& key) { return given && given->find(key); };
    // An optional section that one of them leaves out brings defaults to the other alone.
    const auto isInOptionalSection = [&](const std::string& key) {
        return std::ranges::any_of(job.schema().optional, [&](const std::string& section) {
            return key.starts_with(section + ".") &&
                   (earlier.entry(section) == nullptr) != (job.root().entry(section) == nullptr);
        });
    };
    return firstDifferenceThat(
        [&](const std::string& key) { return job.has(key) || wasGiven(key) || isInOptionalSection(key); }, earlier,
        job);
}

std::string decisiveSettings(const Settings& settings)
{
    std::string text;
    for (const auto& [key, value] : valuesOf(settings.resolved(), settings.schema()))
        text += concat(key, "=", value, "\n");
    return text;
}

std::string jobDigest(const Settings& settings)
{
    const std::string text = InputStamps(settings).sizesAndTimes() + decisiveSettings(settings);
    return checksumText(checksumOf(std::as_bytes(std::span(text))));
}

InputStamps::InputStamps(const Settings& settings)
{
    for (const Setting* setting : settings.schema().settings()) {
        const Node* given = settings.root().find(setting->key);
        if (!given || !setting->namesFiles(*given))
            continue;
        // The run says which is missing, if it needs that.
        static_cast<void>(attempt([&] {
            for (const fs::path& path : settings.files(setting->key))
                add(path);
        }));
    }
}

InputStamps::Stamp InputStamps::stampOf(const fs::path& path)
{
    std::error_code ignored;
    const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(path, ignored)).time_since_epoch();
    return {path, fs::file_size(path, ignored), std::chrono::nanoseconds(time).count()};
}

void InputStamps::add(const fs::path& path)
{
    // Where the path goes up from a link, only the original leads to the file.
    m_stamps.try_emplace(fs::absolute(path).lexically_normal(), stampOf(fs::absolute(path)));
}

Json InputStamps::json() const
{
    Json all = Json::array();
    std::uint64_t room = maxBytesToChecksum;
    for (const auto& [path, stamp] : m_stamps) {
        Json& one =
            all.emplace_back(Json{{"name", path.string()}, {"bytes", stamp.bytes}, {"modified_ns", stamp.modified}});
        if (stamp.bytes > room || stampOf(stamp.path) != stamp)
            continue;
        room -= stamp.bytes;
        one["checksum"] = contentChecksum(stamp.path);
    }
    return all;
}

std::optional<std::string> InputStamps::changeSince(const Json& earlier) const
{
    if (earlier.size() != m_stamps.size())
        return concat("The input has changed from ", counted(std::ssize(earlier), "file"), " to ", m_stamps.size());
    for (auto then = earlier.begin(); const auto& [path, stamp] : m_stamps) {
        const bool hasChecksum = then->contains("checksum");
        if (then->value("bytes", Json()) != stamp.bytes ||
            (hasChecksum && then->at("checksum") != contentChecksum(stamp.path)))
            return concat("The input ", path.string(), " has changed");
        if (!hasChecksum && then->value("modified_ns", Json()) != stamp.modified)
            return concat("The modification time of the input ", path.string(), " has changed");
        ++then;
    }
    return std::nullopt;
}

std::string InputStamps::sizesAndTimes() const
{
    std::string text;
    for (const auto& [path, stamp] : m_stamps)
        text += concat(stamp.bytes, " ", stamp.modified, "\n");
    return text;
}

std::vector<fs::path> InputStamps::paths() const
{
    std::vector<fs::path> all;
    all.reserve(m_stamps.size());
    for (const auto& [path, stamp] : m_stamps)
        all.push_back(stamp.path);
    return all;
}

void InputStamps::requireUnchanged() const
{
    for (const auto& [path, stamp] : m_stamps) {
        if (stampOf(stamp.path) != stamp)
            throw InputError({path.string()},
                             "it changed while it was being read. Run the job again once nothing is writing to it.");
    }
}

} // namespace warpfit
