#include "tests/gpu/ptx/machine.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>

#include <cxxabi.h>

namespace warpfit::ptx {
namespace {

/// A kernel's name without namespaces, result or parameters: "forEachIndex<Narrow>".
std::string readableName(const char* symbol)
{
    const std::unique_ptr<char, decltype(&std::free)> demangled(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                                std::free);
    std::string name = demangled ? demangled.get() : symbol;
    for (const std::string_view noise : {"void ", "(anonymous namespace)::", " "}) {
        for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise))
            name.erase(at, noise.size());
    }
    std::string plain;
    int depth = 0;
    for (const char letter : name) {
        depth += (letter == '<' ? 1 : 0) - (letter == '>' ? 1 : 0);
        if (letter == '(' && depth == 0)
            break;
        if (letter == ':')
            plain.erase(plain.find_last_of("<(,") + 1);
        else
            plain += letter;
    }
    return plain;
}

} // namespace

const Module& Library::module()
{
    const std::scoped_lock lock(m_mutex);
    return m_module ? *m_module : m_module.emplace(m_text());
}

Machine& Machine::instance()
{
    static Machine machine;
    return machine;
}

Machine::Machine()
{
    const std::int64_t count = parseInteger(environmentVariable("WARPFIT_PTX_CARDS").value_or("")).value_or(1);
    for (int index = 0; index < std::min<std::int64_t>(count, 16); ++index)
        m_cards.emplace_back(index);
    const std::vector<std::string> fault = split(environmentVariable("WARPFIT_PTX_FAULT").value_or("none") + ":", ':');
    if (fault[0] == "wrong")
        m_wrongKernels = fault[1];
    else if (fault[0] == "launch")
        m_failingLaunch = parseInteger(fault[1]).value_or(0);
    else if (!fault[0].empty() && fault[0] != "none")
        std::cerr << "WARPFIT_PTX_FAULT is ignored: it must be wrong, wrong:TEXT or launch:N.\n";
}

Machine::~Machine()
{
    if (const auto file = environmentVariable("WARPFIT_PTX_STATS"))
        std::ofstream(*file) << counts() << '\n';
}

Library& Machine::addLibrary(std::function<std::string()> text)
{
    const std::scoped_lock lock(m_mutex);
    return m_libraries.emplace_back(std::move(text));
}

const void* Machine::addKernel(Library& library, const char* symbol, const void* handle)
{
    const std::scoped_lock lock(m_mutex);
    const std::string name = readableName(symbol);
    const KernelEntry& entry =
        m_kernels.emplace_back(KernelEntry{[&library]() -> const Module& { return library.module(); }, symbol, name,
                                           m_wrongKernels&& name.find(*m_wrongKernels) != std::string::npos});
    return m_handles.insert_or_assign(handle ? handle : &entry, &entry).first->first;
}

const KernelEntry& Machine::kernel(const void* handle)
{
    const std::scoped_lock lock(m_mutex);
    const auto found = m_handles.find(handle);
    if (found == m_handles.end())
        throw Fault("there is no such kernel", cudaErrorInvalidDeviceFunction);
    return *found->second;
}

std::string Machine::counts() const
{
    std::map<std::string, KernelCounts> byName;
    std::uint64_t toCard = 0;
    std::uint64_t fromCard = 0;
    for (const Card& card : m_cards) {
        card.addCounts(byName);
        toCard += card.bytesToCard();
        fromCard += card.bytesFromCard();
    }
    auto kernels = nlohmann::ordered_json::array();
    for (const auto& [name, counts] : byName) {
        const WarpCounts& total = counts.total;
        kernels.push_back(
            {{"name", name},
             {"launches", counts.launches},
             {"blocks", counts.blocks},
             {"warps", counts.warps},
             {"warp_instructions", total.instructions},
             {"active_lanes", static_cast<double>(total.activeLanes) / static_cast<double>(total.instructions)},
             {"local_stores", total.localStores},
             {"longest_warp_instructions", counts.longestWarpInstructions},
             {"critical_instructions", counts.criticalInstructions}});
    }
    return nlohmann::ordered_json{{"bytes_to_card", toCard}, {"bytes_from_card", fromCard}, {"kernels", kernels}}.dump(
        2);
}

} // namespace warpfit::ptx
