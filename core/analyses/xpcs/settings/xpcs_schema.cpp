#include "core/analyses/xpcs/settings/xpcs_schema.h"

#include "core/analyses/xpcs/kernel/model.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::xpcs {
namespace {

using enum SettingType;

const Condition flowing{"model", {"laminar_flow"}};
const Condition sampling{"method", {"mcmc", "cmc"}};
const Range positive{1e-12, 1e12};

Section dataSection()
{
    return {
        "Maps",
        {{.key = "input",
          .label = "Files",
          .type = Files,
          .required = true,
          .help = "It names APS HDF5 files, homodyne .npz caches or .npy maps. Each is fitted on its own."},
         {.key = "q",
          .label = "Ring",
          .unit = "1/Å",
          .whenUnset = "the file's only one",
          .range = positive,
          .help = "The stored q that is nearest to this is fitted. A .npy map takes it as its own."},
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
          .help = "The first and the last, counted from 1; -1 is the file's last. Time starts at the first."},
         {.key = "bad_frames",
          .label = "Bad frames",
          .type = List,
          .whenUnset = "none",
          .advanced = true,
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
          .help = "From one frame of the maps to the next."}}};
}

Section modelSection()
{
    return {"Model",
            {{.key = "model",
              .label = "Model",
              .type = Choice,
              .choices = {"static", "laminar_flow"},
              .required = true,
              .help = "static has diffusion alone, and laminar_flow has shear too."},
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
              .help = "Each map has its own, or all share one pair."}}};
}

Section parameterSection()
{
    const std::array helps{"The transport coefficient is D0·t^alpha + D_offset. Each parameter takes start, min, max "
                           "and prior: {mean, sd}; or fixed. From 0 to 1e12.",
                           "From -2 to 2.",
                           "From -1e12 to 1e12.",
                           "The shear rate is gamma_dot_t0·t^beta + gamma_dot_t_offset. From 0 to 1000.",
                           "From -2 to 2.",
                           "From -1000 to 1000.",
                           "The direction of flow, which has a period of 180."};
    Section section{"Parameters"};
    for (int i = 0; i < slopeCount; ++i) {
        section.settings.push_back({.key = concat("parameters.", parameterNames.at(i)),
                                    .label = parameterNames.at(i),
                                    .type = Mapping,
                                    .unit = parameterUnits.at(i),
                                    .whenUnset = "free",
                                    .usedWhen = i < Shear ? Condition() : flowing,
                                    .help = helps.at(i)});
    }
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
          .help = "The first is the job's own, and the others are random."},
         whole("nlsq.max_iterations", "Most iterations", "100", {1, 1e6}, {},
               "Of the search, and of the fit to all points."),
         {.key = "nlsq.loss",
          .label = "Loss",
          .type = Choice,
          .defaultValue = "linear",
          .choices = {"linear", "soft_l1", "huber", "cauchy"},
          .help = "The last three give outliers less weight. The posterior ignores it."},
         {.key = "nlsq.loss_scale",
          .label = "Outliers beyond",
          .defaultValue = "0.01",
          .range = positive,
          .advanced = true,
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
         whole("cmc.shards", "Shards", "4", {1, 256}, {"method", {"cmc"}}, "That the points are dealt into.")}};
}

} // namespace

const Schema& xpcsSchema()
{
    static const Schema schema =
        withCommonSettings({.sections = {dataSection(), modelSection(), parameterSection(), methodSection()}});
    return schema;
}

} // namespace warpfit::xpcs
