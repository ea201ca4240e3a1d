#include "core/io/images/nd2/nd2_loops.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit {
namespace {

// The values of a loop's eType.
constexpr int nd2Times = 1;
constexpr int nd2Positions = 2;
constexpr int nd2Slices = 4;
constexpr int nd2Channels = 6;
constexpr int nd2Periods = 8;

/// A list of flags is a byte array, or a group of records.
std::vector<bool> nd2Flags(const Nd2Record& list)
{
    std::vector<bool> flags(list.bytes.begin(), list.bytes.end());
    for (const Nd2Record& member : list.members)
        flags.push_back(member.number != 0);
    return flags;
}

/// Positions and periods that were switched off have no images.
std::int64_t turnsOfLoop(const Nd2Record& loop)
{
    const Nd2Record& parameters = loop["uLoopPars"];
    const std::int64_t type = loop["eType"].count();
    if (const std::vector<bool> valid = nd2Flags(loop["pItemValid"]); type == nd2Positions && !valid.empty())
        return std::ranges::count(valid, true);
    if (type != nd2Periods)
        return parameters["uiCount"].count();
    const std::vector<bool> valid = nd2Flags(parameters["pPeriodValid"]);
    const std::vector<Nd2Record>& periods = parameters["pPeriod"].members;
    std::int64_t turns = 0;
    for (std::size_t i = 0; i < periods.size(); ++i)
        turns += valid.empty() || (i < valid.size() && valid[i]) ? periods[i]["uiCount"].count() : 0;
    return turns;
}

} // namespace

PlaneLayout layoutOfExperiment(const Nd2Record& experiment, std::int64_t images, int channels)
{
    PlaneLayout layout{.slicesAreDepths = true};
    std::int64_t loopedChannels = 0;
    bool hasSubLoops = false; // with which each period of a time loop is an experiment of its own
    for (const Nd2Record* loop = &experiment; loop;) {
        const std::int64_t type = (*loop)["eType"].count();
        const std::int64_t turns = std::min(turnsOfLoop(*loop), maxAlongAnAxis);
        hasSubLoops = hasSubLoops || (*loop)["uLoopPars"].find("pSubLoops");
        if (turns > 0 && (type == nd2Times || type == nd2Periods))
            layout.loops.push_back({PlaneAxis::Time, turns});
        else if (turns > 0 && (type == nd2Positions || type == nd2Slices))
            layout.loops.push_back({type == nd2Slices ? PlaneAxis::Slice : PlaneAxis::Position, turns});
        else if (type == nd2Channels)
            loopedChannels = turns;
        else if (turns > 1)
            layout.ambiguity =
                concat("its experiment has a loop of type ", type, ", which is not over times, positions or slices.");
        const std::vector<Nd2Record>& inner = (*loop)["ppNextLevelEx"].members;
        loop = inner.empty() ? nullptr : &inner.front();
    }
    // The channels of a loop are side by side in each image. If they do not fit there, they may be images of their own.
    if (loopedChannels > channels && images != planeCount(layout.loops)) {
        layout.ambiguity = concat("its experiment has a loop over ", loopedChannels, " channels, but each image holds ",
                                  channels, ".");
    }
    // A time loop may run until it is stopped.
    const bool mayGoOn = !hasSubLoops && (layout.loops.empty() || layout.loops.front().axis == PlaneAxis::Time);
    if (images > planeCount(layout.loops) && !mayGoOn && layout.ambiguity.empty()) {
        layout.ambiguity = concat("it has ", counted(images, "image"), ", but the loops of its experiment account for ",
                                  groupedNumber(planeCount(layout.loops)), ".");
    }
    layout.loops.push_back({PlaneAxis::Channel, channels});
    std::ranges::reverse(layout.loops);
    return layout;
}

std::vector<std::string> channelNamesOfPicture(const Nd2Record& picture, int channels)
{
    const Nd2Record& planes = picture["sPicturePlanes"];
    const Nd2Record& listed = planes[planes.find("sPlaneNew") ? "sPlaneNew" : "sPlane"];
    std::vector<std::string> names(channels);
    for (int channel = 0; channel < channels; ++channel)
        names[channel] = listed[concat("a", channel)]["sDescription"].bytes;
    const bool areNamed = std::ssize(listed.members) == channels && std::ranges::none_of(names, &std::string::empty);
    return areNamed ? names : std::vector<std::string>();
}

} // namespace warpfit
