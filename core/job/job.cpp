#include "core/job/job.h"

#include "core/base/text.h"
#include "core/io/images/image_file.h"
#include "core/io/results/result_file.h"
#include "core/job/settings/common_settings.h"

namespace warpfit {
namespace {

void applyOverride(Node& job, const std::string& key, const Node& value, const Workbench& workbench)
{
    const auto dot = key.find('.');
    const Setting* parent =
        dot == std::string::npos ? nullptr : analysisOf(job, workbench).schema().find(key.substr(0, dot));
    if (parent && parent->dottedKeys)
        job.child(parent->key, value.origin).child(key.substr(dot + 1), value.origin) = value;
    else
        job.set(key, value);
    if (const Node* name = job.find("analysis"); name && workbench.find(name->text))
        workbench.find(name->text)->followOverride(job, key);
}

} // namespace

JobText readJob(const std::filesystem::path& path)
{
    if (sniffFormat(path) != FileFormat::Hdf5 || !isResultFile(path))
        return {readJobText(path), path.string(), path.parent_path()};
    const Result result = readResultFile(path);
    return {result.job, path.string(), path.parent_path(), {}, result.inputs};
}

Translation parseJob(const JobText& text, const Workbench& workbench)
{
    Node root = parseYaml(text.yaml, text.source);
    for (const auto& analysis : workbench.analyses) {
        if (auto translation = root.find("analysis") ? std::nullopt : analysis->translate(root, text.folder))
            return std::move(*translation);
    }
    return {std::move(root)};
}

const Analysis& analysisOf(const Node& job, const Workbench& workbench)
{
    Setting choice{.key = "analysis", .type = SettingType::Choice};
    for (const auto& analysis : workbench.analyses)
        choice.choices.push_back(analysis->identity().name);
    const Node* name = job.find(choice.key);
    if (!name) {
        throw InputError(job.origin.place(),
                         concat("this is not a job: it needs the key analysis, which is ", choice.expectation(), "."),
                         choice.key);
    }
    choice.check(*name);
    return *workbench.find(name->text);
}

Job Job::with(Settings changed) const
{
    Job job = *this;
    job.task = analysis->parse(changed);
    job.settings = std::move(changed);
    return job;
}

Job checkJob(const JobText& text, const Workbench& workbench, NamedArrays arrays)
{
    auto [root, warnings] = parseJob(text, workbench);
    for (const auto& [key, value] : text.overrides)
        applyOverride(root, key, value, workbench);
    const Analysis& analysis = analysisOf(root, workbench);
    analysis.schema().check(root);
    addAmbientPerformance(root, warnings);
    Settings settings(std::move(root), analysis.schema(), text.folder, std::move(arrays));
    std::shared_ptr<const Task> task = analysis.parse(settings);
    for (const Warning& warning : analysis.unusedKeys(settings))
        warnings.push_back(warning.text);
    return {&analysis,           std::move(settings), std::move(task),
            std::move(warnings), text.earlierInputs,  workbench.companionFiles()};
}

} // namespace warpfit
