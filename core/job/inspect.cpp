#include "core/job/inspect.h"

#include "core/base/text.h"
#include "core/io/image_file.h"
#include "core/io/result_file.h"
#include "core/job/job.h"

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

Json inspectData(const std::filesystem::path& path, const Workbench& workbench)
{
    for (const auto& analysis : workbench.analyses) {
        if (const std::optional<Json> found = analysis->inspect(path)) {
            Json inspection = {{"kind", "data"}, {"analysis", analysis->identity().name}};
            inspection.update(*found);
            return inspection;
        }
    }
    throw InputError({path.string()}, "no analysis reads this file.");
}

std::string plainText(const Json& value)
{
    if (value.is_string())
        return value.get<std::string>();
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
        if (value.is_object())
            addFacts(facts, value, key == "summary" ? "" : concat(prefix, key, "."));
        else if (!value.empty() && std::ranges::count(facts, prefix + key, &Fact::label) == 0)
            facts.push_back({prefix + key, std::string(trimmed(plainText(value)))});
    }
}

} // namespace

FileRole roleOf(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Text)
        return FileRole::Job;
    return format == FileFormat::Hdf5 && isResultFile(path) ? FileRole::Result : FileRole::Data;
}

Json inspectFile(const std::filesystem::path& path, const Workbench& workbench)
{
    const FileRole role = roleOf(path);
    Json inspection = {{"path", path.string()}};
    if (role == FileRole::Job)
        inspection.update(inspectJob(path, workbench));
    else
        inspection.update(role == FileRole::Result ? inspectResult(path) : inspectData(path, workbench));
    return inspection;
}

Facts inspectionFacts(const Json& inspection)
{
    Facts facts;
    addFacts(facts, inspection, "");
    return facts;
}

} // namespace warpfit
