#include "core/analyses/power/settings/released_job.h"

#include "core/base/text.h"
#include "core/job/settings/schema.h"

#include <algorithm>
#include <cmath>

namespace warpfit::power {
namespace {

bool hasOutcome(const Node& job, std::string_view outcome)
{
    return job.find("model") && job.find("model")->text == outcome;
}

void writeAsRatio(Node& criterion)
{
    if (const double margin = numberIn(criterion, "margin").value_or(0); margin >= 0.7) {
        criterion.set("ratio", Node::plain(exactNumber(std::exp(margin))));
        criterion.remove("margin");
    }
}

} // namespace

Node withEffectPrior(Node job)
{
    if (hasOutcome(job, "binary") && !job.find("priors.effect"))
        job.set("priors.effect", Node::string("student_t(3, 0, 1)"));
    return job;
}

Node fromFirstFormat(Node job)
{
    if (hasOutcome(job, "survival"))
        job.set("baseline", Node::plain("constant"));
    return withEffectPrior(std::move(job));
}

Node conditionFromFirstFormat(Node job)
{
    if (!hasOutcome(job, "survival"))
        return fromFirstFormat(std::move(job));
    if (const Node* followUp = job.find("design.follow_up"); followUp && job.find("design.dropout.proportion"))
        job.set("design.dropout.by", Node(*followUp));
    for (const char* key : {"decision.efficacy", "decision.futility"}) {
        if (!job.find(key))
            continue;
        Node rule = *job.find(key);
        std::ranges::for_each(rule.isList() ? std::span(rule.items) : std::span(&rule, 1), writeAsRatio);
        job.set(key, std::move(rule));
    }
    return fromFirstFormat(std::move(job));
}

} // namespace warpfit::power
