#pragma once

#include "core/engine/stage.h"
#include <filesystem>
#include <optional>

namespace warpfit {

/// Identifies the stage that a record belongs to.
struct StageMark {
    std::string work;
    int layout = 0;
    std::uint64_t signature = 0; ///< a digest of its place in the run, its size, and what it starts from

    /// `number` is the stage's position in the run.
    [[nodiscard]] static StageMark of(const StagePlan& plan, std::int64_t number);
    bool operator==(const StageMark&) const = default;
};

/// Some of a stage's work, as checkpoints store it and ranks send it.
struct Record {
    enum class Kind : std::uint8_t {
        Blocks,  ///< an output for each of `blocks`, or none for a rank that needs only their count
        Outcome, ///< the result of the whole stage, in one output
        Start,   ///< the first rank has replayed all that it has; the ranks take turns of `blocks.count` blocks
        State,   ///< the state of a series, after the steps that `blocks` numbers
    };

    StageMark stage;
    Kind kind = Kind::Blocks;
    IndexRange blocks;
    std::string processor; ///< the processor that computed it
    std::string warnings;  ///< about the sender's devices, one a line
    std::vector<BlockOutput> outputs;

    [[nodiscard]] BlockOutput encoded() const;
    [[nodiscard]] static Record decoded(std::span<const std::byte> bytes);
};

/// Where a run keeps its records, and finds those of the run that it continues.
class Journal {
public:
    virtual ~Journal() = default;

    /// Registers a file that the job reads but does not name. Call it before the first stage.
    virtual void addInput(const std::filesystem::path& path) = 0;
    /// Declares that the run has read all its input, which may change from now on. Throws InputError if it has already
    /// changed.
    virtual void finishReading() = 0;
    /// Called at the start of each stage. Throws if the earlier run read different input.
    virtual void begin(const StagePlan& plan) = 0;
    /// The earlier run's next record, if it belongs to this stage. After it first returns nothing, it always does.
    [[nodiscard]] virtual std::optional<Record> replay(const StageMark& stage) = 0;
    virtual void add(const Record& record) = 0;
    /// Whether it is time for a series to add its state.
    [[nodiscard]] virtual bool isStateDue() const = 0;
};

} // namespace warpfit
