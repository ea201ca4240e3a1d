#pragma once

#include "app/command_line.h"

#include <deque>
#include <list>
#include <mpi.h>
#include <mutex>

namespace warpfit {

/// The ranks of MPI_COMM_WORLD. It starts and ends MPI. Nothing here blocks inside MPI, so a rank that
/// waits still hears of another's failure.
class MpiPeers final : public Peers {
public:
    /// Throws DeviceError under a launcher that this MPI cannot work with.
    MpiPeers(int& argc, char**& argv);
    ~MpiPeers() override;
    MpiPeers(const MpiPeers&) = delete;
    MpiPeers& operator=(const MpiPeers&) = delete;

    [[nodiscard]] RankInfo rankInfo() const override { return m_rankInfo; }
    void send(int rank, std::shared_ptr<const BlockOutput> message) override;
    [[nodiscard]] std::optional<BlockOutput> poll(int rank) override;
    [[nodiscard]] BlockOutput receive(int rank, const std::stop_token& stop) override;
    [[nodiscard]] bool isOver() override;

    /// Tells the others how this rank ended, waits for them, and gives how the run ended: the same on every rank.
    /// If a rank does not answer after a failure, it prints that failure and aborts them all.
    [[nodiscard]] Ending conclude(const Ending& own);

private:
    enum class Tag : std::uint8_t { Part, LastPart, End };

    struct Sending {
        MPI_Request request = MPI_REQUEST_NULL;
        std::shared_ptr<const BlockOutput> message;
    };
    struct Receiving {
        MPI_Request request = MPI_REQUEST_NULL;
        Tag tag = Tag::Part;
        BlockOutput bytes;
    };
    struct Inbox {
        std::deque<Receiving> underWay;
        BlockOutput parts;
        std::deque<BlockOutput> messages;
        std::optional<Ending> ending;
    };

    void findRankInfo();
    void post(int rank, const std::shared_ptr<const BlockOutput>& message, Tag tag);
    /// Moves every transfer on, without waiting.
    void advance();
    static void takeArrivals(Inbox& inbox);
    [[nodiscard]] Ending verdict() const;

    RankInfo m_rankInfo;
    std::string m_host;
    std::mutex m_mutex;
    std::list<Sending> m_sending;
    std::vector<Inbox> m_inboxes;
};

} // namespace warpfit
