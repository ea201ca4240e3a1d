#include "core/job/inspect.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/images/image_file.h"
#include "core/io/images/unread_formats.h"
#include "core/io/results/result_file.h"
#include "core/job/job.h"
#include "core/tables/table_file.h"

#include <re2/re2.h>

#include <algorithm>

namespace warpfit {
namespace {

Json inspectJob(const std::filesystem::path& path, const Workbench& workbench)
{
    const Job job = checkJob(readJob(path), workbench);
    return {{"kind", "job"}, {"analysis", job.analysis->identity().name}, {"job", blockYaml(job.settings.resolved())}};
}

Json inspectResult(const std::filesystem::path& path)
{
    const Result result = readResultFile(path);
    Json columns = Json::array();
    for (const Column& column : result.table.columns)
        columns.push_back({{"name", column.name}, {"unit", column.unit}});
    Json inputs = Json::array();
    for (const InputRecord& input : result.inputs)
        inputs.push_back({{"name", input.path}, {"checksum", input.checksum}});
    return {{"kind", "result"},
            {"analysis", result.summary.value("analysis", "")},
            {"rows", result.kept().size()},
            {"columns", columns},
            {"inputs", inputs},
            {"summary", result.summary},
            {"job", result.job}};
}

/// The likeliest analysis speaks first, and the others add what it leaves out.
Json inspectData(const std::filesystem::path& path, const Workbench& workbench, const tables::ReadOptions& options)
{
    if (const auto format = unreadFormatOf(path))
        refuseUnreadFormat(path, *format);
    std::vector<std::pair<std::string, Inspection>> found;
    std::vector<std::pair<std::string, InputError>> errors;
    for (const auto& analysis : workbench.analyses) {
        try {
            if (std::optional<Inspection> one = analysis->inspect(path, options))
                found.emplace_back(analysis->identity().name, std::move(*one));
        } catch (const InputError& error) {
            errors.emplace_back(analysis->identity().title, error);
        }
    }
    const auto isAsFirst = [&errors](const auto& one) { return one.second.cause() == errors.front().second.cause(); };
    if (found.empty() && !errors.empty() && std::ranges::all_of(errors, isAsFirst))
        throw InputError(errors.front().second);
    if (found.empty()) {
        std::string causes = "no analysis reads this file.";
        for (const auto& [title, error] : errors)
            causes += causes.ends_with(error.cause()) ? "" : concat(" ", title, ": ", error.cause());
        throw InputError({path.string()}, causes);
    }
    if (const auto certain = std::ranges::find_if(found, [](const auto& one) { return one.second.isCertain; });
        certain != found.end())
        found = {*certain};
    std::ranges::stable_partition(found, [](const auto& one) { return one.second.isLikely; });
    Json inspection = {{"kind", "data"}, {"analysis", found.front().first}};
    for (const auto& [name, one] : found) {
        inspection["analyses"].push_back(name);
        for (const auto& [key, value] : one.facts.items())
            inspection.emplace(key, Json(value));
    }
    return inspection;
}

bool holdsTables(const std::filesystem::path& path)
{
    try {
        static_cast<void>(tables::readTables(path, {.maxBytes = 1 << 16}));
        return true;
    } catch (const InputError&) {
        return false;
    }
}

/// Text that is neither a job nor a table is still a job, to be mended in the editor, if it has keys as YAML does.
FileRole roleOfText(const std::filesystem::path& path)
{
    std::string head = InputFile(path).head(1 << 16);
    std::erase(head, '\0'); // of UTF-16
    std::ranges::replace(head, '\r', '\n');
    static const RE2 analysis(R"((?m)(^[^\w#]*|[{,]\s*"?)analysis"?\s*:\s*["']?[a-z_]+["']?\s*($|[,}#]))", RE2::Latin1);
    static const RE2 key(R"((?m)^[^\w#]*[a-z_]+\s*:(\s|$))", RE2::Latin1);
    static const RE2 homodyne(R"((?m)^[^\w#]*analyzer_parameters["']?\s*:)", RE2::Latin1);
    const bool isJob = RE2::PartialMatch(head, analysis) || RE2::PartialMatch(head, homodyne) ||
                       (RE2::PartialMatch(head, key) && !holdsTables(path));
    return isJob ? FileRole::Job : FileRole::Data;
}

/// A line for each table, and one for its columns.
void addTableFacts(Facts& facts, const Json& tables)
{
    std::string last;
    for (int number = 0; const Json& table : tables) {
        std::vector<std::string> columns;
        for (const Json& column : table.at("columns")) {
            const std::string unit = column.at("unit");
            columns.push_back(
                concat(column.at("name").get<std::string>(), unit.empty() ? "" : concat(" [", unit, "]")));
        }
        const std::string list = join(columns, ", ");
        facts.push_back({concat("table ", ++number),
                         concat(table.at("name").get<std::string>(), ": ", counted(table.at("rows"), "row"),
                                list == last ? " of the same columns" : "\n" + list)});
        last = list;
    }
}

std::string plainText(const Json& value)
{
    if (value.is_string())
        return value == "\t" ? "tab" : (value == " " ? "spaces" : value.get<std::string>());
    if (!value.is_structured())
        return value.is_number_float() ? roundedNumber(value, 5) : value.dump();
    std::vector<std::string> parts;
    for (const Json& part : value) {
        if (std::string text = plainText(part); !text.empty())
            parts.push_back(std::move(text));
    }
    return join(parts, value.is_array() && !value.empty() && !value.front().is_number() ? "\n" : ", ");
}

void addFacts(Facts& facts, const Json& object, const std::string& prefix)
{
    for (const auto& [key, value] : object.items()) {
        if (key == "tables" && prefix.empty())
            addTableFacts(facts, value);
        else if (value.is_object())
            addFacts(facts, value, key == "summary" ? "" : concat(prefix, key, "."));
        else if (!value.empty() && std::ranges::count(facts, prefix + key, &Fact::label) == 0)
            facts.push_back({prefix + key, std::string(trimmed(plainText(value)))});
    }
}

} // namespace

FileRole roleOf(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Text && !unreadFormatOf(path))
        return roleOfText(path);
    return format == FileFormat::Hdf5 && isResultFile(path) ? FileRole::Result : FileRole::Data;
}

Json inspectFile(const std::filesystem::path& path, const Workbench& workbench, std::size_t maxBytes)
{
    const std::size_t budget = Performance::automatic().hostBudgetBytes;
    const tables::ReadOptions options{.maxBytes = std::min(maxBytes, budget / 8), .memoryBytes = budget};
    const FileRole role = roleOf(path);
    Json inspection = {{"path", path.string()}};
    if (role == FileRole::Job)
        inspection.update(inspectJob(path, workbench));
    else
        inspection.update(role == FileRole::Result ? inspectResult(path) : inspectData(path, workbench, options));
    return inspection;
}

Facts inspectionFacts(const Json& inspection)
{
    Facts facts;
    addFacts(facts, inspection, "");
    return facts;
}

} // namespace warpfit
