#include "core/engine/sharing/participants.h"

#include "core/base/errors.h"
#include "core/base/text.h"

namespace warpfit {

Record Participants::recordFrom(int sender, const BlockOutput& message, const StageMark& stage) const
{
    Record record = Record::decoded(message);
    if (record.stage != stage) {
        throw DeviceError(concat("Ranks ", sender, " and ", peers->rankInfo().rank,
                                 " do not agree on the work. All must see the same files, and run one build on one "
                                 "instruction set; WARPFIT_SIMD chooses that."));
    }
    return record;
}

void Participants::noteProcessor(const Record& record, Progress& progress)
{
    if (firstProcessor.empty())
        firstProcessor = record.processor;
    if (record.processor != firstProcessor) {
        progress.warn(concat("The results are a mix of those of ", firstProcessor, " and of ", record.processor,
                             ", which agree within the analysis's accuracy but not to the last digit."));
    }
}

} // namespace warpfit
