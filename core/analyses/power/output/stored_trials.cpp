#include "core/analyses/power/output/stored_trials.h"

#include "core/analyses/power/kernel/stopping_rules.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/engine/progress.h"
#include "core/io/images/image_series.h"

#include <algorithm>
#include <atomic>
#include <set>

namespace warpfit::power {
namespace {

constexpr const char* marginsName = "trials/margins";
constexpr const char* differencesName = "trials/margin_is_difference";
constexpr std::string_view armSizeName = "trials/analysed_arm";

/// The dataset of each field of a record.
std::vector<std::string> fieldNames(const RecordLayout& layout)
{
    std::vector<std::string> names{"state",   "analysed",     "enrolled",     "events",
                                   "dropped", "time_by_rate", "scaled_effect"};
    for (int margin = 1; margin <= layout.margins; ++margin) {
        for (int arm = 1; arm <= layout.effects; ++arm) {
            for (const char* side : {"below", "above"})
                names.push_back(concat("p_", side, "_margin", margin, "_arm", arm));
        }
    }
    if (layout.hasPredictions)
        names.insert(names.end(), {"p_predictive", "p_predictive_enrolled"});
    for (int arm = 0; layout.hasArmSizes && arm <= layout.effects; ++arm)
        names.push_back(concat("analysed_arm", arm));
    if (layout.summaries > 0)
        names.insert(names.end(), {"scaled_mean", "scaled_sd", "scaled_q025", "scaled_q500", "scaled_q975"});
    for (std::string& name : names)
        name.insert(0, "trials/");
    return names;
}

struct Records {
    std::vector<std::vector<float>> values; ///< by condition
    std::vector<std::vector<std::string>> names;
    Integers firstRows{0};
};

/// One field of all records, by condition, trial and look. It is NaN in the conditions that lack it.
class StoredField final : public NumericArray {
public:
    StoredField(std::shared_ptr<const Records> records, const std::string& name)
        : m_records(std::move(records)), m_info{.name = name, .type = "float32", .length = m_records->firstRows.back()}
    {
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange /*rows*/, IndexRange part, double* out) const override
    {
        const Integers& firstRows = m_records->firstRows;
        for (std::int64_t row = part.first; row < part.end();) {
            const auto condition = std::ranges::upper_bound(firstRows, row) - firstRows.begin() - 1;
            const std::vector<std::string>& names = m_records->names[condition];
            const auto field = std::ranges::find(names, m_info.name) - names.begin();
            for (; row < std::min(part.end(), firstRows[condition + 1]); ++row)
                *out++ = field < std::ssize(names)
                             ? m_records->values[condition][(row - firstRows[condition]) * std::ssize(names) + field]
                             : notANumber;
        }
    }

private:
    std::shared_ptr<const Records> m_records;
    Info m_info;
};

/// Adds a trial to `sums`, from its records, which are `stride` apart.
void settle(const TrialTask& task, const std::vector<Look>& looks, const float* records, std::int64_t stride,
            Integers& sums)
{
    StoppingRules<float> stoppingRules(task, 1, sums.data());
    for (int look = 0; look < std::ssize(looks); ++look, records += stride) {
        stoppingRules.judge(looks[look], look + 1 == std::ssize(looks), records);
        stoppingRules.count(look, looks[look], records);
    }
    stoppingRules.bin([&](int bin) { ++sums[task.sumCount() + bin]; });
}

Tally settleCondition(const Result& result, const TrialCondition& condition, const RunOptions& options,
                      std::int64_t firstRow, std::atomic<std::uint64_t>& checksum, const Place& source,
                      const std::stop_token& stop)
{
    constexpr std::int64_t trialsAtOnce = 1 << 13;
    const TrialTask task = taskFor(condition, options);
    const std::vector<std::string> names = fieldNames(task.record);
    const std::int64_t looks = std::ssize(condition.looks);
    const std::int64_t length = std::ssize(names);
    Tally tally(task);
    for (std::int64_t first = 0; first < options.trials; first += trialsAtOnce) {
        throwIfStopped(stop);
        const std::int64_t count = std::min(trialsAtOnce, options.trials - first);
        const IndexRange rows{firstRow + first * looks, count * looks};
        Numbers column(rows.count);
        std::vector<float> records(rows.count * length);
        for (std::int64_t field = 0; field < length; ++field) {
            const auto stored = result.longArrays.find(names[field]);
            if (stored == result.longArrays.end() && names[field].starts_with(armSizeName))
                continue; // format 1 has none
            if (stored == result.longArrays.end() || stored->second.values->info().length < rows.end())
                throw InputError(source, concat("/", names[field], " is missing, or too short for the stored job."));
            stored->second.values->read({0, 1}, rows, column.data());
            for (std::int64_t row = 0; row < rows.count; ++row)
                records[row * length + field] = static_cast<float>(column[row]);
        }
        checksum += imageChecksum(std::as_bytes(std::span(records)), {rows.first, 1});
        Integers sums(task.sumCount() + task.histogram.bins);
        for (std::int64_t trial = 0; trial < count; ++trial)
            settle(task, condition.looks, &records[trial * looks * length], length, sums);
        tally.add(count, sums, {});
    }
    tally.finish(task.histogram);
    return tally;
}

} // namespace

void storeTrials(const std::vector<TrialCondition>& conditions, std::vector<Tally>& tallies, Result& result)
{
    const auto records = std::make_shared<Records>();
    std::set<std::string> names;
    Array margins{{conditions.size(), maxMargins}, Numbers(conditions.size() * maxMargins, notANumber)};
    Array differences = margins;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        records->values.push_back(std::move(tallies[i].values));
        records->names.push_back(fieldNames(tallies[i].record));
        records->firstRows.push_back(records->firstRows.back() + tallies[i].trials * tallies[i].looks());
        names.insert(records->names.back().begin(), records->names.back().end());
        std::ranges::transform(conditions[i].margins, &margins.values[i * maxMargins], &JobMargin::value);
        std::ranges::transform(conditions[i].margins, &differences.values[i * maxMargins], &JobMargin::isDifference);
    }
    for (const std::string& name : names)
        result.longArrays[name] = {std::make_shared<StoredField>(records, name)};
    result.arrays[marginsName] = std::move(margins);
    result.arrays[differencesName] = std::move(differences);
}

bool hasStoredTrials(const Result& result)
{
    return result.arrays.contains(marginsName);
}

std::vector<JobMargin> storedMargins(const Result& result, std::size_t condition)
{
    const Numbers& all = result.arrays.at(marginsName).values;
    const auto kinds = result.arrays.find(differencesName);
    std::vector<JobMargin> margins;
    for (std::size_t i = condition * maxMargins;
         i < std::min((condition + 1) * maxMargins, all.size()) && !std::isnan(all[i]); ++i)
        margins.push_back(
            {all[i], kinds != result.arrays.end() && i < kinds->second.values.size() && kinds->second.values[i] == 1});
    return margins;
}

SettledTrials settleStoredTrials(const Result& result, const std::vector<TrialCondition>& conditions,
                                 std::int64_t trials, bool summaries, const Place& source, int threads,
                                 const std::stop_token& stop)
{
    Integers firstRows{0};
    for (const TrialCondition& condition : conditions)
        firstRows.push_back(firstRows.back() + trials * std::ssize(condition.looks));
    std::vector<Tally> tallies(conditions.size());
    std::atomic<std::uint64_t> checksum = 0;
    parallelFor(std::ssize(conditions), threads, [&](std::int64_t i) {
        tallies[i] = settleCondition(result, conditions[i], {.trials = trials, .summaries = summaries}, firstRows[i],
                                     checksum, source, stop);
    });
    return {std::move(tallies), checksumText(checksum)};
}

int decisionOf(const TrialCondition& condition, const Tally& tally, std::int64_t trial)
{
    const TrialTask task = taskFor(condition, {});
    Integers sums(task.sumCount() + task.histogram.bins);
    settle(task, condition.looks, tally.valuesAt(trial, 0).data(), tally.valuesPerLook, sums);
    for (int look = 0; look < tally.looks(); ++look) {
        for (const LookSum way : {LookSum::Efficacy, LookSum::Futility}) {
            if (sums[sumIndex(look, way)] > 0)
                return sumIndex(look, way);
        }
    }
    return 0;
}

} // namespace warpfit::power
