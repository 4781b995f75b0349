// What a check keeps for each block that is running. The memory is reused from block to block.
#pragma once

#include "../../host/observer.hpp"

#include <memory>
#include <unordered_map>

namespace latecu::ptx {

template <class State>
class PerBlock {
public:
    /// The state is new, or as a block that has ended left it.
    State& start(BlockId block) { return *(states_[block] = spare_ ? std::move(spare_) : std::make_unique<State>()); }
    void end(BlockId block) {
        spare_ = std::move(states_.extract(block).mapped());
        last_ = nullptr;
    }
    State& operator[](BlockId block) {
        if (!last_ || last_block_ != block) {
            last_ = states_.at(block).get();
            last_block_ = block;
        }
        return *last_;
    }

private:
    std::unordered_map<BlockId, std::unique_ptr<State>> states_;
    std::unique_ptr<State> spare_;
    State* last_ = nullptr;
    BlockId last_block_ = 0;
};

} // namespace latecu::ptx
