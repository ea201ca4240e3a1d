#include "core/analyses/power/tasks/search.h"

#include "core/analyses/power/output/share_error.h"
#include "core/analyses/power/settings/design/nulls.h"
#include "core/analyses/power/tasks/calibration.h"

// Searches for the smallest sample size whose simulated power reaches the target.
//
// The search tries the smallest size, and then bisects at the geometric mean of the bracket. Simulated power is not
// quite monotone in the size, and is saw-toothed for a binary outcome with no covariate. The search therefore goes on
// to smaller sizes, until 2 in a row (12 if saw-toothed) are not close to the target, or it is 128 steps below its
// answer. A power is close if it falls short by at most two Monte Carlo standard errors, 2·√(target·(1 −
// target)/trials), plus 0.2/√n if saw-toothed. These numbers are tuning choices.
//
// All sizes use the same seed. If the job gives `search.alpha`, the thresholds are calibrated again at each size, to
// the strictest of its nulls.

namespace warpfit::power {
namespace {

/// The search for one condition. The candidate sizes are numbered from 0.
class SizeSearch {
public:
    SizeSearch(const Study& study, const Model& model)
        : m_low(study.search().low), m_step(study.search().step), m_count((study.search().high - m_low) / m_step + 1),
          m_target(study.targetPower()),
          m_noise(2 * shareError(m_target, static_cast<double>(study.run().options.trials))),
          m_isSawToothed(model.family == Family::Logistic && !model.hasCovariate), m_reaching(m_count)
    {
    }

    /// The sizes to try now; none once it is done.
    [[nodiscard]] Integers next()
    {
        if (m_tried.empty())
            return {m_low};
        if (m_reaching - m_failing > 1) {
            const double middle =
                std::sqrt(static_cast<double>(sizeOf(m_failing)) * static_cast<double>(sizeOf(m_reaching)));
            return {sizeOf(
                std::clamp<std::int64_t>((std::llround(middle) - m_low) / m_step, m_failing + 1, m_reaching - 1))};
        }
        return neighbours();
    }

    void take(std::int64_t size, double power)
    {
        m_tried[size] = power;
        const std::int64_t number = (size - m_low) / m_step;
        if (power >= m_target)
            m_reaching = std::min(m_reaching, number);
        else if (number < m_reaching)
            m_failing = std::max(m_failing, number);
    }

    [[nodiscard]] std::optional<std::int64_t> answer() const
    {
        return m_reaching < m_count ? std::optional(sizeOf(m_reaching)) : std::nullopt;
    }
    [[nodiscard]] const std::map<std::int64_t, double>& tried() const { return m_tried; }

private:
    [[nodiscard]] std::int64_t sizeOf(std::int64_t number) const { return m_low + number * m_step; }

    /// The untried sizes among the few below the smallest size whose power came close to the target.
    [[nodiscard]] Integers neighbours() const
    {
        constexpr std::int64_t furthest = 128;
        const std::int64_t width = m_isSawToothed ? 12 : 2;
        const double slack = m_noise + (m_isSawToothed ? 0.2 / std::sqrt(static_cast<double>(sizeOf(m_reaching))) : 0);
        Integers sizes;
        std::int64_t lastClose = m_reaching;
        for (std::int64_t number = m_reaching - 1;
             number >= std::max({lastClose - width, m_reaching - furthest, std::int64_t{0}}); --number) {
            if (const auto known = m_tried.find(sizeOf(number)); known == m_tried.end())
                sizes.push_back(sizeOf(number));
            else if (known->second >= m_target - slack)
                lastClose = number;
        }
        return sizes;
    }

    std::int64_t m_low;
    std::int64_t m_step;
    std::int64_t m_count;
    double m_target;
    double m_noise;
    bool m_isSawToothed;
    std::int64_t m_reaching; ///< the number of the smallest size known to reach the target
    std::int64_t m_failing = -1;
    std::map<std::int64_t, double> m_tried;
};

/// A condition at a size.
struct Candidate {
    std::size_t index;
    std::int64_t size;
};

/// Makes conditions, with the threshold that holds `search.alpha` at their size if the job gives that.
class CandidateMaker {
public:
    CandidateMaker(const Study& study, const RunOptions& options, TrialRunner& runner)
        : m_study(study), m_options(options), m_runner(runner)
    {
    }

    std::vector<TrialCondition> make(const std::vector<Candidate>& candidates)
    {
        std::vector<TrialCondition> conditions;
        conditions.reserve(candidates.size());
        for (const auto& [index, size] : candidates)
            conditions.push_back(m_study.candidate(index, size));
        const auto alpha = m_study.calibratedAlpha();
        if (!alpha)
            return conditions;

        std::vector<TrialCondition> nulls;
        std::vector<double*> unknown;
        std::vector<const double*> factors;
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            const auto [entry, isNew] =
                m_factors.try_emplace({m_study.nullKey(candidates[i].index), candidates[i].size});
            factors.push_back(&entry->second);
            for (Null& null : isNew ? nullsOf(conditions[i]) : std::vector<Null>()) {
                nulls.push_back(std::move(null.condition));
                unknown.push_back(&entry->second);
            }
        }
        for (std::size_t i = 0; const Calibration& calibration : calibrate(nulls, *alpha, m_options, m_runner)) {
            *unknown[i] = std::max(*unknown[i], calibration.factor);
            ++i;
        }
        for (std::size_t i = 0; i < conditions.size(); ++i)
            conditions[i].calibrate(*factors[i]);
        return conditions;
    }

private:
    const Study& m_study;
    const RunOptions& m_options;
    TrialRunner& m_runner;
    std::map<std::pair<std::string, std::int64_t>, double> m_factors;
};

} // namespace

std::vector<SearchOutcome> searchSizes(const Study& study, const RunOptions& options, TrialRunner& runner)
{
    std::vector<SizeSearch> searches;
    searches.reserve(study.size());
    for (std::size_t index = 0; index < study.size(); ++index)
        searches.emplace_back(study, study.condition(index).design.model);
    CandidateMaker maker(study, options, runner);
    std::vector<Candidate> candidates;
    do {
        candidates.clear();
        for (std::size_t index = 0; index < searches.size(); ++index) {
            for (const std::int64_t size : searches[index].next())
                candidates.push_back({index, size});
        }
        const std::vector<Tally> tallies = runner.run(maker.make(candidates), options.plain(), "Searching");
        for (std::size_t i = 0; i < candidates.size(); ++i)
            searches[candidates[i].index].take(candidates[i].size, tallies[i].power());
    } while (!candidates.empty());

    const std::int64_t largest = study.search().high;
    for (std::size_t index = 0; index < searches.size(); ++index)
        candidates.push_back({index, searches[index].answer().value_or(largest)});
    std::vector<SearchOutcome> outcomes;
    outcomes.reserve(searches.size());
    for (std::size_t index = 0; TrialCondition & condition : maker.make(candidates)) {
        outcomes.push_back({std::move(condition), searches[index].answer().has_value(), searches[index].tried()});
        ++index;
    }
    return outcomes;
}

} // namespace warpfit::power
