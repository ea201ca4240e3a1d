#include "core/analyses/xpcs/settings/xpcs_schema.h"

#include "core/analyses/xpcs/kernel/model.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::xpcs {
namespace {

using enum SettingType;

const Condition flowing{"model", {"laminar_flow"}};
const Condition sampling{"method", {"mcmc", "cmc"}};
const Condition changing{"model", {"static", "laminar_flow"}};
const Condition ofMaps{"model", {"static", "laminar_flow", "steady"}};
const Condition correlating{"task", {"correlate"}};
const Range positive{1e-12, 1e12};

Section inputSection()
{
    const auto wanted = [](const char* key, const char* label, const char* help) {
        return Setting{.key = key,
                       .label = label,
                       .type = Boolean,
                       .defaultValue = "true",
                       .appliesWhen = correlating,
                       .help = help};
    };
    return {
        "Input",
        {{.key = "task",
          .label = "Task",
          .type = Choice,
          .defaultValue = "fit",
          .choices = {"fit", "correlate"},
          .help = "fit reads correlations. correlate computes them from a detector's frames, and then fits the model "
                  "if there is one."},
         {.key = "input",
          .label = "Files",
          .type = Files,
          .required = true,
          .help = "Files of two-time maps or multi-tau results are each fitted on their own. Files of frames follow "
                  "each other as one movie."},
         {.key = "data.dataset",
          .label = "HDF5 dataset",
          .type = Text,
          .whenUnset = "the only 3-D one",
          .advanced = true,
          .appliesWhen = correlating,
          .shape = shapes::text().offering("datasets"),
          .help = "It is the path of the frames within an HDF5 file."},
         {.key = "qmap",
          .label = "Q-map",
          .type = Files,
          .whenUnset = "none",
          .appliesWhen = correlating,
          .help = "It is a file from pySimpleMask, which puts each pixel in a bin. A mapping of image, q and phi may "
                  "stand in its place."},
         {.key = "qmap.image",
          .label = "Or an image of bins",
          .type = Files,
          .whenUnset = "none",
          .advanced = true,
          .appliesWhen = correlating,
          .help = "Each pixel holds the number of its bin, from 1, or 0 if it is masked."},
         {.key = "qmap.q",
          .label = "Those bins' q",
          .type = NumberList,
          .unit = "1/Å",
          .whenUnset = "none",
          .range = positive,
          .advanced = true,
          .appliesWhen = correlating,
          .help = "It has a value for each bin of the image."},
         {.key = "qmap.phi",
          .label = "Those bins' phi",
          .type = NumberList,
          .unit = "°",
          .whenUnset = "0",
          .range = {-1e6, 1e6},
          .advanced = true,
          .appliesWhen = correlating,
          .help = "It has a value for each bin of the image."},
         wanted("correlate.two_time", "Two-time maps", "Their size and cost grow with the square of the frames."),
         wanted("correlate.multi_tau", "Multi-tau g2", "It suits steady dynamics and any number of frames.")}};
}

Section dataSection()
{
    return {
        "Maps",
        {{.key = "q",
          .label = "Rings",
          .type = Value,
          .takes = "a number, a list of numbers, or all",
          .unit = "1/Å",
          .whenUnset = "the only one; for g2, all",
          .shape = shapes::words().collapsing(),
          .help = "Each value picks the stored ring that is within 5% of it, and each ring is fitted on its own. Maps "
                  "that are stored without a q take these values as their own."},
         {.key = "q_tolerance",
          .label = "Ring's width",
          .defaultValue = "0.02",
          .range = {0, 1e6},
          .advanced = true,
          .help = "Maps whose q is within this share of the ring's belong to it. Each uses its own q."},
         {.key = "angles",
          .label = "Angles",
          .type = List,
          .unit = "°",
          .whenUnset = "all",
          .shape = shapes::rows(shapes::tuple({shapes::number().named("from"), shapes::number().named("to")})),
          .help = "Ranges such as [[-10, 10], [170, -170]], which include their ends. The second runs through 180."},
         {.key = "fallback_to_all_angles",
          .label = "Else all angles",
          .type = Boolean,
          .defaultValue = "false",
          .advanced = true,
          .help = "If no map is in those ranges, fits all and warns."},
         {.key = "frames",
          .label = "Frames",
          .type = NumberList,
          .defaultValue = "[1, -1]",
          .range = {-1, 1e9},
          .length = 2,
          .whole = true,
          .shape = shapes::tuple({shapes::number().named("first").orElse("first").withGap("1"),
                                  shapes::number().named("last").orElse("last").withGap("-1")}),
          .help = "The first and the last, counted from 1; -1 is the file's last. Without an age, time starts at the "
                  "first."},
         {.key = "bad_frames",
          .label = "Bad frames",
          .type = List,
          .whenUnset = "none",
          .advanced = true,
          .shape = shapes::numbers(),
          .help = "Frames to skip, numbered as in the file. The time axis keeps their gaps."},
         {.key = "min_lag",
          .label = "Shortest lag",
          .type = Integer,
          .unit = "frames",
          .defaultValue = "1",
          .range = {1, 1e6},
          .advanced = true,
          .help = "Pairs of frames that are closer are not fitted."},
         {.key = "dt",
          .label = "Frame time",
          .unit = "s",
          .whenUnset = "the file's",
          .range = positive,
          .help = "It is the time from one frame to the next."},
         {.key = "age",
          .label = "Sample's age",
          .unit = "s",
          .whenUnset = "0 at the first selected frame",
          .range = {0, 1e12},
          .usedWhen = changing,
          .help = "It is the age at the file's first frame. Time then counts from the sample's own start, whichever "
                  "frames are selected."}}};
}

Section modelSection()
{
    return {"Model",
            {{.key = "model",
              .label = "Model",
              .type = Choice,
              .whenUnset = "none",
              .choices = {"static", "laminar_flow", "steady", "g2"},
              .help = "static has diffusion that may change with time, laminar_flow adds shear, and steady has one "
                      "constant D. g2 fits a stretched exponential to each bin. Only task correlate may have none."},
             {.key = "shear_form",
              .label = "Shear form",
              .type = Choice,
              .defaultValue = "sinc2",
              .choices = {"sinc2", "homodyne"},
              .usedWhen = flowing,
              .help = "sinc2 is Couette flow. homodyne repeats what homodyne 2 computes, whose shear rates are about "
                      "2.3 times too high."},
             {.key = "gap",
              .label = "Gap",
              .unit = "Å",
              .range = positive,
              .required = true,
              .usedWhen = flowing,
              .help = "It is the distance between the stator and the rotor."},
             {.key = "scaling",
              .label = "Contrast and offset",
              .type = Choice,
              .defaultValue = "individual",
              .choices = {"individual", "shared"},
              .usedWhen = ofMaps,
              .help = "Each map has its own, or all share one pair."}}};
}

warpfit::Shape parameterShape()
{
    using namespace shapes;
    return oneOf({constant("").named("Free"), record({number().at("fixed", "Fixed at")}).named("Fixed"),
                  record({number().at("start", "Start").orElse("found"), number().at("min", "At least"),
                          number().at("max", "At most"),
                          record({number().at("mean", "Mean"), number().at("sd", "SD")}).at("prior", "Prior")})
                      .named("With a start, limits or a prior")});
}

Section parameterSection()
{
    const std::array helps{
        "The transport coefficient is D0·t^alpha + D_offset. Each parameter takes start, min, max "
        "and prior: {mean, sd}; or fixed. If the job limits this or D_offset, this is from 0 to 1e12.",
        "From -2 to 2.",
        "If the job limits this or D0, this is from -1e12 to 1e12.",
        "The shear rate is gamma_dot_t0·t^beta + gamma_dot_t_offset. If the job limits this or the "
        "offset, this is from 0 to 1000.",
        "From -2 to 2.",
        "If the job limits this or gamma_dot_t0, this is from -1000 to 1000.",
        "The direction of flow, which has a period of 180."};
    Section section{"Parameters"};
    const auto add = [&section](const char* name, const char* unit, const Condition& when, const char* help) {
        section.settings.push_back({.key = concat("parameters.", name),
                                    .label = name,
                                    .type = Mapping,
                                    .unit = unit,
                                    .whenUnset = "free",
                                    .usedWhen = when,
                                    .shape = parameterShape(),
                                    .help = help});
    };
    for (int i = 0; i < slopeCount; ++i)
        add(parameterNames.at(i), parameterUnits.at(i), i < Shear ? changing : flowing, helps.at(i));
    add("D", parameterUnits[0], {"model", {"steady"}}, "The constant transport coefficient, from 0 to 1e12.");
    const Condition stretched{"model", {"g2"}};
    add("exponent", "", stretched, "From 0.1 to 3. Fix it at 1 for a plain exponential.");
    add("contrast", "", stretched, "From 0 to 2.");
    add("baseline", "", stretched, "The level that g2 falls to.");
    return section;
}

Section methodSection()
{
    const auto whole = [](const char* key, const char* label, const char* defaultValue, Range range,
                          const Condition& when, const char* help) {
        return Setting{.key = key,
                       .label = label,
                       .type = Integer,
                       .defaultValue = defaultValue,
                       .range = range,
                       .advanced = true,
                       .usedWhen = when,
                       .help = help};
    };
    return {
        "Method",
        {{.key = "method",
          .label = "Method",
          .type = Choice,
          .defaultValue = "nlsq",
          .choices = {"nlsq", "mcmc", "cmc"},
          .help = "Least squares; or that and then the posterior, by NUTS or by the approximate consensus of shards."},
         {.key = "nlsq.starts",
          .label = "Starts",
          .type = Integer,
          .defaultValue = "auto",
          .range = {1, 100'000},
          .choices = {"auto"},
          .advanced = true,
          .usedWhen = ofMaps,
          .help = "The first is the job's own, and the others are random."},
         whole("nlsq.max_iterations", "Most iterations", "100", {1, 1e6}, ofMaps,
               "Of the search, and of the fit to all points."),
         {.key = "nlsq.loss",
          .label = "Loss",
          .type = Choice,
          .defaultValue = "linear",
          .choices = {"linear", "soft_l1", "huber", "cauchy"},
          .usedWhen = ofMaps,
          .help = "The last three give outliers less weight. The posterior ignores it."},
         {.key = "nlsq.loss_scale",
          .label = "Outliers beyond",
          .defaultValue = "0.01",
          .range = positive,
          .advanced = true,
          .usedWhen = ofMaps,
          .help = "The residual at which those begin to."},
         whole("mcmc.chains", "Chains", "4", {1, 256}, sampling, "Of each shard, under cmc."),
         whole("mcmc.warmup", "Warm-up", "500", {10, 1e6}, sampling, "Iterations of each chain."),
         whole("mcmc.draws", "Draws", "1000", {10, 1e6}, sampling, "Of each chain."),
         {.key = "mcmc.target_accept",
          .label = "Target acceptance",
          .defaultValue = "0.8",
          .range = Range::strictlyBetween(0, 1),
          .advanced = true,
          .usedWhen = sampling,
          .help = "A higher one takes shorter steps, which diverge less."},
         whole("mcmc.max_tree_depth", "Deepest tree", "10", {1, 15}, sampling,
               "A draw takes at most 2 to this power passes."),
         whole("cmc.shards", "Shards", "4", {1, 256}, {"method", {"cmc"}},
               "The number of shards into which the points are split.")}};
}

} // namespace

const Schema& xpcsSchema()
{
    static const Schema schema = withCommonSettings(
        {.sections = {inputSection(), dataSection(), modelSection(), parameterSection(), methodSection()},
         .words = {{"nlsq", "Least squares"},
                   {"cmc", "Consensus Monte Carlo"},
                   {"g2", "g2"},
                   {"sinc2", "sinc²"},
                   {"soft_l1", "Soft L1"}}});
    return schema;
}

} // namespace warpfit::xpcs
