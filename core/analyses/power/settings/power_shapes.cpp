#include "core/analyses/power/settings/power_shapes.h"

#include "core/analyses/power/settings/design/design_prior.h"
#include "core/analyses/power/settings/scenario_grid.h"
#include "core/base/text.h"
#include "core/solvers/distribution_text.h"

namespace warpfit::power {
namespace {

/// A list of a setting's values. Numbers and words go on one line.
Shape listShapeOf(const Setting& setting)
{
    using namespace shapes;
    const Shape each = setting.shapeOfValue();
    if (each.kind == Shape::Kind::Line || each.kind == Shape::Kind::Choice)
        return words().orElse(setting.choices.empty() ? "1, 2, 5 or 100 to 500 by 50" : join(setting.choices, ", "));
    if (setting.type != SettingType::Value || setting.key.starts_with("priors."))
        return rows(each);
    return oneOf({numbers().named("Numbers"), rows(each).named("Other values")});
}

} // namespace

Shape truthShape()
{
    std::vector<std::string> forms = designPriorForms();
    forms.insert(forms.begin(), Shape::plainNumber);
    forms.emplace_back("pilot");
    return shapes::distribution(std::move(forms));
}

Shape effectShape()
{
    return shapes::rows(truthShape()).collapsing();
}

Shape byLookShape()
{
    using namespace shapes;
    return oneOf({number().named("Constant"),
                  rows(number().named("Look").orElse("no decision").withGap("null")).named("By look")});
}

Shape thresholdShape()
{
    using namespace shapes;
    Shape shape = byLookShape();
    const auto add = [&shape](const char* type, const char* words, const char* fresh, std::vector<Shape> parts) {
        parts.insert(parts.begin(), constant(type).at("type"));
        shape.parts.push_back(
            record(std::move(parts)).named(words).startingAs(concat("{type: ", type, ", ", fresh, "}")));
    };
    const Shape alpha = number().at("alpha", "Type I error");
    const Shape last = number().at("final", "Last threshold");
    add("obf", "O'Brien-Fleming", "alpha: 0.025", {alpha, last.named("or last threshold")});
    add("pocock", "Pocock", "alpha: 0.025", {alpha});
    add("hsd", "Hwang-Shih-DeCani", "alpha: 0.025, gamma: -4", {alpha, number().at("gamma", "γ")});
    add("wang_tsiatis", "Wang-Tsiatis", "alpha: 0.025, delta: 0.25",
        {alpha, last.named("or last threshold"), number().at("delta", "Δ")});
    add("linear", "Linear", "start: 0.999, end: 0.975",
        {number().at("start", "First threshold"), number().at("end", "Last threshold")});
    add("power", "Power", "final: 0.975, rho: 2", {last, number().at("rho", "ρ")});
    return shape;
}

Shape armPriorShape()
{
    using namespace shapes;
    const Shape one = distribution(distributionForms(std::array{DistributionName::Beta, DistributionName::Normal}));
    return oneOf({one.named("One prior"),
                  rows(record({number().at("weight", "Weight"), one.at("prior", "Prior")})).named("A mixture")});
}

void describeVariations(Schema& schema)
{
    std::vector<Shape> lists;
    std::vector<Shape> values;
    for (const Section& section : schema.sections) {
        for (const Setting& setting : section.settings) {
            if (!canVary(setting.key))
                continue;
            lists.push_back(listShapeOf(setting).at(setting.key));
            values.push_back(setting.shapeOfValue().at(setting.key));
            schema.words[setting.key] = setting.key.starts_with("priors.") ? "Prior: " + setting.label : setting.label;
        }
    }
    for (Section& section : schema.sections) {
        for (Setting& setting : section.settings) {
            if (setting.key == "grid")
                setting.shape = shapes::namedRows(lists);
            else if (setting.key == "scenarios")
                setting.shape = shapes::rows(shapes::namedRows(values));
        }
    }
}

} // namespace warpfit::power
