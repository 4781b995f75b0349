// Conditions, which kernels set, and by which conditional nodes choose a body to run.
#pragma once

#include "emulator/driver/memory/memory.hpp"

namespace latecu::emulator {

/// A word of device memory. Its address is its handle, so `cudaGraphSetConditional` is a store.
class Condition {
public:
    /// `initial_value` is given to it at the start of each launch. With none it keeps what it has, and is 0 at first.
    Condition(const std::shared_ptr<Context>& context, std::optional<std::uint32_t> initial_value);
    Condition(const Condition&) = delete;
    Condition& operator=(const Condition&) = delete;
    ~Condition();

    sys::GraphConditionalHandle handle() const { return word_->address; }
    std::uint32_t value() const;
    void start_launch() const;
    bool has_node() const { return find_object(node) != nullptr; }

    Id node = 0; ///< The conditional node that reads it.

private:
    std::shared_ptr<Allocation> word_;
    std::optional<std::uint32_t> initial_value_;
};

/// The parameters of a conditional node's work.
struct Conditional {
    /// Which body is to run now, if any.
    std::optional<std::size_t> choose() const;

    std::shared_ptr<Condition> condition;
    sys::ConditionalNodeParams given;
};

/// It has nothing to run: each launch of its graph queues the bodies.
Work conditional_work(const sys::ConditionalNodeParams& params);

} // namespace latecu::emulator
