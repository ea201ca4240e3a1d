#include "app/mpi_peers.h"

#include "app/console.h"
#include "core/base/checksum.h"
#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <iostream>
#include <thread>
#include <utility>

namespace warpfit {
namespace {

/// MPI counts in int.
constexpr std::size_t longestPart = 1 << 28;
constexpr double secondsToAnswer = 10;

/// A short wait spins, since a pass may take less than a sleep. A long one leaves the core to others.
void pauseAfter(const Stopwatch& waited)
{
    if (const double seconds = waited.seconds(); seconds < 2e-4)
        std::this_thread::yield();
    else
        std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds / 20, 2e-3)));
}

bool isComplete(MPI_Request& request)
{
    int flag = 0;
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return flag != 0;
}

/// For a process that MPI has joined to no other. Throws DeviceError if a launcher started several, since each would
/// run the whole job.
void requireLoneLaunch()
{
    for (const char* variable : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"}) {
        if (countIn(variable) > 1) {
            throw DeviceError(concat(variable, " is ", countIn(variable),
                                     ", but MPI cannot join this process to the others. "
                                     "Start warpfit-mpi with the mpirun of the MPI that it was built with, or give "
                                     "srun that MPI's --mpi option."));
        }
    }
}

} // namespace

MpiPeers::MpiPeers(int& argc, char**& argv)
{
#ifdef OPEN_MPI // which joins its ranks through PMIx, and aborts under an srun that does not offer that
    if (!environmentVariable("PMIX_RANK") && !environmentVariable("OMPI_COMM_WORLD_SIZE"))
        requireLoneLaunch();
#endif
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
        std::cerr << "warpfit-mpi needs an MPI library that supports threads.\n";
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    findRankInfo();
    if (m_rankInfo.ranks == 1) {
        try {
            requireLoneLaunch();
        } catch (const DeviceError&) {
            MPI_Finalize();
            throw;
        }
    }
    m_inboxes.resize(m_rankInfo.ranks);
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    MPI_Get_processor_name(name.data(), &length);
    m_host.assign(name.data(), length);
}

void MpiPeers::findRankInfo()
{
    MPI_Comm_rank(MPI_COMM_WORLD, &m_rankInfo.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &m_rankInfo.ranks);
    MPI_Comm local = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
    MPI_Comm_size(local, &m_rankInfo.localRanks);
    int localRank = 0;
    MPI_Comm_rank(local, &localRank);
    const auto gathered = [&](const auto& values) {
        const std::uint64_t own = checksumOf(std::as_bytes(std::span(values)));
        std::vector<std::uint64_t> all(m_rankInfo.localRanks);
        MPI_Allgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, local);
        return all;
    };

    // Ranks that may run on the same processors divide them.
    const std::vector<int> processors = allowedProcessors();
    const std::vector<std::uint64_t> allProcessors = gathered(processors);
    const auto share =
        static_cast<int>(std::ssize(processors) / std::ranges::count(allProcessors, allProcessors[localRank]));
    m_rankInfo.threads = std::clamp(share, 1, availableThreads(m_rankInfo.localRanks));

    // So do those that see the same cards. Where srun gives each its own, it may number them all from 0.
    const bool hasOwnCards =
        environmentVariable("SLURM_GPUS_PER_TASK") && countIn("SLURM_STEP_NUM_TASKS") == m_rankInfo.ranks;
    const std::vector<std::uint64_t> allCards = gathered(
        hasOwnCards ? concat("rank ", m_rankInfo.rank) : environmentVariable("CUDA_VISIBLE_DEVICES").value_or(""));
    m_rankInfo.cardRanks = static_cast<int>(std::ranges::count(allCards, allCards[localRank]));
    m_rankInfo.cardRank =
        static_cast<int>(std::ranges::count(std::span(allCards).first(localRank), allCards[localRank]));
    MPI_Comm_free(&local);
}

void MpiPeers::send(int rank, std::shared_ptr<const BlockOutput> message)
{
    const std::scoped_lock lock(m_mutex);
    post(rank, message, Tag::LastPart);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): `advance` completes the requests
void MpiPeers::post(int rank, const std::shared_ptr<const BlockOutput>& message, Tag tag)
{

    std::span<const std::byte> rest = *message;
    do {
        const auto part = rest.first(std::min(rest.size(), longestPart));
        rest = rest.subspan(part.size());
        MPI_Isend(part.data(), static_cast<int>(part.size()), MPI_BYTE, rank,
                  static_cast<int>(rest.empty() ? tag : Tag::Part), MPI_COMM_WORLD,
                  &m_sending.emplace_back(Sending{.message = message}).request);
    } while (!rest.empty());
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void MpiPeers::advance()
{
    for (;;) {
        int found = 0;
        int bytes = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status{};
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
        if (found == 0)
            break;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        Receiving& next =
            m_inboxes.at(status.MPI_SOURCE)
                .underWay.emplace_back(Receiving{.tag = static_cast<Tag>(status.MPI_TAG), .bytes = BlockOutput(bytes)});
        MPI_Imrecv(next.bytes.data(), bytes, MPI_BYTE, &message, &next.request);
    }
    std::ranges::for_each(m_inboxes, takeArrivals);
    m_sending.remove_if([](Sending& sending) { return isComplete(sending.request); });
}

void MpiPeers::takeArrivals(Inbox& inbox)
{
    for (; !inbox.underWay.empty() && isComplete(inbox.underWay.front().request); inbox.underWay.pop_front()) {
        Receiving& part = inbox.underWay.front();
        if (inbox.parts.empty()) {
            inbox.parts = std::move(part.bytes);
        } else {
            inbox.parts.resize(inbox.parts.size() + part.bytes.size());
            std::ranges::copy_backward(part.bytes, inbox.parts.end());
        }
        if (part.tag == Tag::LastPart)
            inbox.messages.push_back(std::exchange(inbox.parts, {}));
        if (part.tag == Tag::End) {
            BlockReader reader(inbox.parts);
            const int status = reader.array<int>().at(0);
            const std::vector<char> text = reader.array<char>();
            inbox.ending = {status, {text.begin(), text.end()}};
        }
    }
}

std::optional<BlockOutput> MpiPeers::poll(int rank)
{
    const std::scoped_lock lock(m_mutex);
    advance();
    Inbox& inbox = m_inboxes.at(rank);
    if (inbox.messages.empty() && inbox.ending && inbox.ending->status == 0 && rank != 0)
        throw DeviceError(concat("Rank ", rank, " ended early. All ranks must see the same files, and run one build."));
    if (inbox.messages.empty())
        return std::nullopt;
    BlockOutput message = std::move(inbox.messages.front());
    inbox.messages.pop_front();
    return message;
}

BlockOutput MpiPeers::receive(int rank, const std::stop_token& stop)
{
    for (const Stopwatch waited;; pauseAfter(waited)) {
        if (std::optional<BlockOutput> message = poll(rank))
            return std::move(*message);
        if (stop.stop_requested() || isOver())
            throw Cancelled();
    }
}

bool MpiPeers::isOver()
{
    const std::scoped_lock lock(m_mutex);
    advance();
    return m_inboxes.front().ending ||
           std::ranges::any_of(m_inboxes, [](const Inbox& inbox) { return inbox.ending && inbox.ending->status != 0; });
}

Ending MpiPeers::verdict() const
{
    // A rank that was only stopped by another's failure ends as interrupted.
    Ending verdict;
    for (const Inbox& inbox : m_inboxes) {
        if (!inbox.ending)
            continue;
        if (&inbox == m_inboxes.data() && inbox.ending->status == 0)
            return {};
        if (inbox.ending->status != 0 && inbox.ending->status != interruptedStatus)
            return *inbox.ending;
        if (verdict.status == 0)
            verdict = *inbox.ending;
    }
    return verdict;
}

Ending MpiPeers::conclude(const Ending& own)
{
    const std::scoped_lock lock(m_mutex);
    const bool needsName = !m_rankInfo.isFirst() && own.status != 0 && own.status != interruptedStatus;
    const std::string text =
        needsName ? concat("Rank ", m_rankInfo.rank, " on ", m_host, ": ", own.message) : own.message;
    m_inboxes[m_rankInfo.rank].ending = {own.status, text};
    const auto message = std::make_shared<BlockOutput>();
    appendArray<int>(*message, {&own.status, 1});
    appendArray<char>(*message, text);
    for (int rank = 0; rank < m_rankInfo.ranks; ++rank) {
        if (rank != m_rankInfo.rank)
            post(rank, message, Tag::End);
    }

    const auto hasEnded = [](const Inbox& inbox) { return inbox.ending.has_value(); };
    Stopwatch sinceFailure;
    for (const Stopwatch waited; !m_sending.empty() || !std::ranges::all_of(m_inboxes, hasEnded); pauseAfter(waited)) {
        advance();
        if (const Ending sofar = verdict(); sofar.status == 0) {
            sinceFailure = {};
        } else if (sinceFailure.seconds() > secondsToAnswer &&
                   std::ranges::find_if(m_inboxes, hasEnded) == m_inboxes.begin() + m_rankInfo.rank) {
            std::cerr.clear();
            std::cerr << sofar.message << '\n';
            MPI_Abort(MPI_COMM_WORLD, sofar.status);
        }
    }
    return verdict();
}

MpiPeers::~MpiPeers()
{
    MPI_Finalize();
}

} // namespace warpfit
