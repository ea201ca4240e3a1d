#include "core/analyses/transform/settings/transform_schema.h"

#include "core/curves/settings/curve_choice.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/read_settings.h"
#include "core/signal/settings/step_schema.h"

namespace warpfit::transform {
namespace {

Section stepsSection()
{
    using enum SettingType;
    return {"Steps",
            {
                dsp::stepsSetting(false,
                                  "Done in order, each a name with its keys. With none, the input is only converted."),
                {.key = "propagate.draws",
                 .label = "Draws for y_sd",
                 .type = Integer,
                 .whenUnset = "no y_sd; 1000 in an empty propagate",
                 .range = {2, 1e7},
                 .advanced = true,
                 .help = "Runs the steps this many times more, on y with noise of sigma added."},
                {.key = "chunk_points",
                 .label = "Chunk",
                 .type = Integer,
                 .unit = "points",
                 .defaultValue = "auto",
                 .range = {1000, 1e15},
                 .choices = {"auto"},
                 .advanced = true,
                 .help = "The most that a thread takes at a time. It changes no result."},
            }};
}

} // namespace

const Schema& transformSchema()
{
    static const Schema schema = withCommonSettings(
        {.sections = {curves::dataSection(), stepsSection(), curves::conditionsSection(), readSection()}});
    return schema;
}

} // namespace warpfit::transform
