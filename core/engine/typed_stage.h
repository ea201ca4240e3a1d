#pragma once

#include "core/engine/stage.h"

#include <tuple>

namespace warpfit {

/// A block's output as one array of each of these plain structs. It stays packed until `arrays` is called.
template <class... Elements>
class TypedBlock {
public:
    explicit TypedBlock(std::span<const Elements>... arrays) { (appendArray(m_bytes, arrays), ...); }
    [[nodiscard]] static TypedBlock fromBytes(BlockOutput bytes)
    {
        TypedBlock block;
        block.m_bytes = std::move(bytes);
        return block;
    }

    [[nodiscard]] std::tuple<std::vector<Elements>...> arrays() const
    {
        BlockReader reader(m_bytes);
        return {reader.array<Elements>()...}; // braces fix the order of the reads
    }
    [[nodiscard]] std::size_t byteCount() const { return m_bytes.size(); }
    [[nodiscard]] BlockOutput bytes() && { return std::move(m_bytes); }

private:
    TypedBlock() = default;

    BlockOutput m_bytes;
};

/// A worker that returns TypedBlocks.
template <class Block>
class TypedWorker : public BlockWorker {
public:
    /// Returns one Block for each of `blocks`. A block must not depend on the batch that it is in.
    [[nodiscard]] virtual std::vector<Block> computeBlocks(IndexRange blocks) = 0;

    [[nodiscard]] std::vector<BlockOutput> compute(IndexRange blocks) final
    {
        std::vector<BlockOutput> outputs;
        outputs.reserve(blocks.count);
        for (Block& block : computeBlocks(blocks))
            outputs.push_back(std::move(block).bytes());
        return outputs;
    }
};

/// A stage with a fixed plan, whose blocks are TypedBlocks. It says how to make a worker, and what to do with a block.
template <class BlockType>
class TypedStage : public Stage {
public:
    using Block = BlockType;

    [[nodiscard]] StagePlan plan() const final { return m_plan; }
    /// Unless this is overridden, all blocks but the last are full.
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return itemsOf({block, 1}).count; }
    void collect(std::int64_t block, BlockOutput output) final { take(block, Block::fromBytes(std::move(output))); }

protected:
    /// Receives a finished block. It is called once for each block, in order.
    virtual void take(std::int64_t number, Block block) = 0;

    /// The items of some blocks, where all but the last are full.
    [[nodiscard]] IndexRange itemsOf(IndexRange blocks) const
    {
        const std::int64_t first = blocks.first * m_plan.itemsPerBlock;
        return {first, std::min(blocks.count * m_plan.itemsPerBlock, m_plan.items - first)};
    }

    StagePlan m_plan; ///< the derived class's constructor fills this in
};

} // namespace warpfit
