#include "core/engine/devices/kernel_sample.h"

#include "core/base/text.h"

#include <cmath>
#include <map>

namespace warpfit {
namespace {

bool agree(const SampleItem& onCpu, const SampleItem& onCard)
{
    if (onCpu.status != onCard.status || onCard.values.size() < onCpu.tolerances.size())
        return false;
    for (std::size_t i = 0; i < onCpu.tolerances.size(); ++i) {
        const double expected = onCpu.values.at(i);
        const double found = onCard.values[i];
        // Where the CPU has no number, the card must have none either.
        if (std::isfinite(expected) ? !(std::abs(found - expected) <= onCpu.tolerances[i]) : std::isfinite(found))
            return false;
    }
    return true;
}

} // namespace

void SampleComparison::add(const std::vector<SampleItem>& onCpu, const std::vector<SampleItem>& onCard)
{
    std::multimap<std::int64_t, const SampleItem*> unpaired;
    for (const SampleItem& item : onCard)
        unpaired.emplace(item.key, &item);
    for (const SampleItem& item : onCpu) {
        const auto partner = unpaired.extract(item.key);
        const bool isStray = !partner || !agree(item, *partner.mapped());
        m_unpaired += partner ? 0 : 1;
        m_telling += item.isTelling ? 1 : 0;
        m_strays += item.isTelling && isStray ? 1 : 0;
        m_evidence += item.isTelling && !isStray && partner.mapped()->isTelling ? 1 : 0;
    }
    m_items += static_cast<int>(onCpu.size() + unpaired.size());
    m_unpaired += static_cast<int>(unpaired.size());
}

std::optional<std::string> SampleComparison::disagreement(const KernelSample& sample) const
{
    // A spot is found by one device alone only if its peak is within rounding of the threshold.
    const bool areSameItems = m_unpaired <= 1 + m_items / 200;
    if (areSameItems && m_strays <= 2 + sample.strayShare * m_telling && 2 * m_strays <= m_telling)
        return std::nullopt;
    return concat("it disagrees with the CPU on ", sample.kernel, ", in ",
                  groupedNumber(areSameItems ? m_strays : m_unpaired), " of ",
                  counted(areSameItems ? m_telling : m_items, "result"), " that both computed as a check");
}

} // namespace warpfit
