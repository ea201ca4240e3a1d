#pragma once

#include "core/engine/stage.h"
#include <filesystem>
#include <optional>

namespace warpfit {

/// Which stage a record is of.
struct StageMark {
    std::string work;
    int layout = 0;
    std::uint64_t signature = 0; ///< of its place in the run, its size, and what it starts from

    /// `number` counts the run's stages.
    [[nodiscard]] static StageMark of(const StagePlan& plan, std::int64_t number);
    bool operator==(const StageMark&) const = default;
};

/// Some of a stage's work, as checkpoints store it and ranks send it.
struct Record {
    enum class Kind : std::uint8_t {
        Blocks,  ///< an output for each of `blocks`, or none for a rank that needs only their count
        Outcome, ///< of the whole stage, in one output
        Start,   ///< the first rank has replayed all that it has; the ranks take turns of `blocks.count` blocks
        State,   ///< of a series, after the steps that `blocks` numbers
    };

    StageMark stage;
    Kind kind = Kind::Blocks;
    IndexRange blocks;
    std::string processor; ///< that computed it
    std::string warnings;  ///< about the sender's devices, one a line
    std::vector<BlockOutput> outputs;

    [[nodiscard]] BlockOutput encoded() const;
    [[nodiscard]] static Record decoded(std::span<const std::byte> bytes);
};

/// Where a run keeps its records, and finds those of the run that it continues.
class Journal {
public:
    virtual ~Journal() = default;

    /// Before the first stage: a file that the job reads without naming it.
    virtual void addInput(const std::filesystem::path& path) = 0;
    /// The run has read all of its input, which may change from now on. Throws InputError if it has already.
    virtual void finishReading() = 0;
    /// At each stage. Throws if the earlier run read other input.
    virtual void begin(const StagePlan& plan) = 0;
    /// The earlier run's next record, if it is of this stage. Once there is none, there never is.
    [[nodiscard]] virtual std::optional<Record> replay(const StageMark& stage) = 0;
    virtual void add(const Record& record) = 0;
    /// Whether it is time for a series to add its state.
    [[nodiscard]] virtual bool isStateDue() const = 0;
};

} // namespace warpfit
