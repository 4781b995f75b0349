// The handlers for calls, returns and alloca.
#include "stacks.hpp"

#include "block.hpp"

#include <cstring>
#include <utility>

namespace latecu::ptx {
namespace {

constexpr u64 max_stack_bytes = 16 * max_local_bytes;

// An odd multiple of 16 bytes spreads the lanes' frames over the cache's sets.
std::size_t stride_for(u64 bytes) {
    return bytes == 0 ? 0 : round_up(bytes, 16) | 16;
}

std::size_t widest_stride(const DecodedKernel& code, u64 stack_bytes) {
    const u64 dynamic = code.has_dynamic_stack ? std::min(stack_bytes, max_local_bytes) : 0;
    return stride_for(std::min(code.routines.front().frame_bytes + code.callee_frame_bytes + dynamic, max_stack_bytes));
}

const Routine& find_callee(const Gang& gang, const Op& op, unsigned lane) {
    const DecodedKernel& code = gang.grid->code;
    const std::vector<Index>& targets = code.pointer_targets[op.state<const Call*>()->signature];
    const u64 address = gang.get(op.source(), lane);
    const auto found = std::ranges::lower_bound(targets, function_at(address), {},
                                                [&](Index routine) { return code.routines[routine].function; });
    if (found != targets.end() && code.routines[*found].address == address)
        return code.routines[*found];
    gang.fail(op, lane, Finding::Kind::illegal_address,
              "it calls " + hexadecimal(address) + ", which is no function of this module with those parameters");
}

/// Parks lanes that arrive one at a time, and mostly go to the same op as the one before.
class LaneParker {
public:
    explicit LaneParker(Gang& gang) : gang_(gang) {}

    void send(unsigned lane, const Op* to) {
        if (to != to_)
            flush();
        to_ = to;
        lanes_.add(lane);
    }
    void flush() {
        if (lanes_)
            gang_.park(to_, lanes_);
        lanes_ = {};
    }

private:
    Gang& gang_;
    const Op* to_ = nullptr;
    Mask lanes_;
};

} // namespace

std::size_t Stacks::bytes_for(const DecodedKernel& code, unsigned lanes, u64 stack_bytes) {
    return round_up(lanes * widest_stride(code, stack_bytes), cache_line);
}

std::byte* Stacks::prepare(const DecodedKernel& code, unsigned lanes, u64 stack_bytes, std::byte* storage) {
    kernel_ = &code.routines.front();
    kernel_frame_ = kernel_->frame_bytes;
    lanes_ = lanes;
    bytes_ = storage;
    stride_ = stride_for(kernel_frame_);
    widest_stride_ = widest_stride(code, stack_bytes);
    threads_.resize(code.moves_stack ? lanes : 0);
    limit_ = std::min(stack_bytes, max_local_bytes) + code.static_stack_bytes;
    return storage + bytes_for(code, lanes, stack_bytes);
}

void Stacks::reset() {
    for (Thread& thread : threads_) {
        thread.frame = {.routine = kernel_, .top = kernel_frame_, .excess = s64{kernel_frame_} - kernel_->stack_bytes};
        thread.callers.clear();
        thread.saved.clear();
    }
}

u32 Stacks::lowest_top(const Mask& lanes) const {
    if (threads_.empty())
        return kernel_frame_;
    u32 lowest = UINT32_MAX;
    for (const unsigned lane : lanes)
        lowest = std::min(lowest, threads_[lane].frame.top);
    return lowest;
}

Stacks::Frame Stacks::frame_at(unsigned lane, u64 offset) const {
    if (threads_.empty())
        return {.routine = kernel_};
    const Thread& thread = threads_[lane];
    return offset >= thread.frame.base ? thread.frame
                                       : std::ranges::upper_bound(thread.callers, offset, {}, &Frame::base)[-1];
}

void Stacks::raise_top(Gang& gang, const Op& op, unsigned lane, u64 top) {
    Thread& thread = threads_[lane];
    if (top > max_stack_bytes || static_cast<s64>(top) - thread.frame.excess > static_cast<s64>(limit_))
        gang.fail(op, lane, Finding::Kind::stack_overflow,
                  "the stack of " + std::to_string(gang.grid->launch().stack_bytes) +
                      " bytes overflows, at a depth of " + std::to_string(thread.callers.size()) + " calls");
    if (top > stride_)
        widen(gang, op, lane, top);
    thread.frame.top = static_cast<u32>(top);
}

// Frames here also hold what a GPU passes in registers, so deep recursion can outgrow the room that was set aside.
void Stacks::widen(Gang& gang, const Op& op, unsigned lane, u64 top) {
    std::size_t stride = stride_for(top + top / 2);
    std::byte* bytes = bytes_;
    if (top <= widest_stride_) {
        stride = std::min(stride, widest_stride_);
    } else {
        bytes = gang.grid->host().lend_block_memory(lanes_ * stride);
        if (!bytes)
            gang.fail(op, lane, Finding::Kind::out_of_memory,
                      "the host has no room for stacks of " + std::to_string(stride) + " bytes");
        widest_stride_ = stride;
    }
    for (std::size_t each = lanes_; each-- != 0;)
        std::memmove(bytes + each * stride, bytes_ + each * stride_, stride_);
    bytes_ = bytes;
    stride_ = stride;
}

void Stacks::enter(Gang& gang, const Op& op, unsigned lane, const Routine& routine) {
    if (!routine.entry)
        gang.fail(op, lane, Finding::Kind::unsupported, "the function that it calls cannot run: " + routine.refusal);
    const Call& call = *op.state<const Call*>();
    Thread& thread = threads_[lane];
    const Frame caller = thread.callers.emplace_back(thread.frame);
    const u32 base = (caller.top + routine.frame_alignment - 1) & ~(routine.frame_alignment - 1);
    const u32 top = base + routine.frame_bytes;
    thread.frame = {&routine, &op, base, base, caller.excess + (top - caller.top) - routine.stack_bytes};
    raise_top(gang, op, lane, top);
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        std::copy_n(memory(lane) + caller.base + call.arguments[i].offset, call.arguments[i].size,
                    memory(lane) + base + routine.parameters[i].offset);
    for (const Slot slot : call.saved)
        thread.saved.push_back(gang.get(slot, lane));
}

const Op* Stacks::call(Gang& gang, const Op& op) {
    const Index direct = op.state<const Call*>()->routine;
    LaneParker parker(gang);
    u32 cost = 0;
    for (const unsigned lane : gang.active) {
        const Routine& routine = direct == no_index ? find_callee(gang, op, lane) : gang.grid->code.routines[direct];
        gang.stacks.enter(gang, op, lane, routine);
        parker.send(lane, routine.entry);
        cost = routine.length;
    }
    parker.flush();
    return gang.resume_after(op, cost);
}

const Op* Stacks::leave(Gang& gang, const Op& /*op*/) {
    LaneParker parker(gang);
    for (const unsigned lane : gang.active) {
        Thread& thread = gang.stacks.threads_[lane];
        const Frame callee = std::exchange(thread.frame, thread.callers.back());
        thread.callers.pop_back();
        const Call& call = *callee.call->state<const Call*>();
        std::byte* memory = gang.stacks.memory(lane);
        for (std::size_t i = 0; i < call.results.size(); ++i)
            std::copy_n(memory + callee.base + callee.routine->results[i].offset, call.results[i].size,
                        memory + thread.frame.base + call.results[i].offset);
        for (std::size_t i = call.saved.size(); i-- != 0;) {
            gang.set(call.saved[i], lane, thread.saved.back());
            thread.saved.pop_back();
        }
        parker.send(lane, callee.call + 1);
    }
    parker.flush();
    return gang.resume();
}

void Stacks::frame_address(Gang& gang, const Op& op) {
    const u32 first = gang.stacks.base(gang.active.first());
    bool is_uniform = true;
    for (const unsigned lane : gang.active)
        is_uniform &= (gang.scratch<u64>()[lane] = gang.stacks.base(lane)) == first;
    if (is_uniform)
        gang.set_uniform(op.result(), first);
    else
        gang.commit(op.result());
}

void Stacks::load(Gang& gang, const Op& op) {
    const auto [offset, size] = op.state<FrameRange>();
    for (const unsigned lane : gang.active) {
        u64 value = 0;
        std::memcpy(&value, gang.stacks.memory(lane) + gang.stacks.base(lane) + offset, size);
        gang.set(op.result(), lane, value);
    }
}

void Stacks::store(Gang& gang, const Op& op) {
    const auto [offset, size] = op.state<FrameRange>();
    for (const unsigned lane : gang.active) {
        const u64 value = gang.get(op.source(), lane);
        std::memcpy(gang.stacks.memory(lane) + gang.stacks.base(lane) + offset, &value, size);
    }
}

void Stacks::allocate(Gang& gang, const Op& op) {
    for (const unsigned lane : gang.active) {
        const u64 start = round_up(gang.stacks.top(lane), op.state<u64>());
        gang.stacks.raise_top(gang, op, lane, start + std::min(gang.get(op.source(), lane), window::size));
        gang.set(op.result(), lane, start);
    }
}

void Stacks::save_top(Gang& gang, const Op& op) {
    for (const unsigned lane : gang.active)
        gang.set(op.result(), lane, gang.stacks.top(lane));
}

void Stacks::restore_top(Gang& gang, const Op& op) {
    for (const unsigned lane : gang.active) {
        Frame& frame = gang.stacks.threads_[lane].frame;
        const u64 top = gang.get(op.source(), lane);
        if (top > frame.top || top < frame.base + frame.routine->frame_bytes)
            gang.fail(op, lane, Finding::Kind::illegal_instruction, "'stackrestore' is given no saved stack pointer");
        frame.top = static_cast<u32>(top);
    }
}

} // namespace latecu::ptx
