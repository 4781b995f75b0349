// The call stacks and local memory of a gang's threads.
#pragma once

#include "../code/decoded_kernel.hpp"

namespace latecu::ptx {

/// The state of a `call` op. One through a pointer has that as its source.
struct Call {
    Index routine = no_index;                   ///< Into DecodedKernel::routines, unless it is through a pointer.
    Index signature = no_index;                 ///< If it is: into DecodedKernel::pointer_targets.
    std::vector<FrameRange> arguments, results; ///< In the caller's frame.
    std::vector<Slot> saved; ///< For a recursive call, the slots that the caller still needs afterwards.
};

/// Return addresses and saved registers are kept apart from local memory, where no stray write can reach them.
class Stacks {
public:
    struct Frame {
        const Routine* routine = nullptr;
        const Op* call = nullptr;
        u32 base = 0, top = 0;
        s64 excess = 0; ///< The bytes that the frames so far take here but would not take of a GPU's stack.
    };

    /// Room for the frames that the code can be seen to need, and for `stack_bytes` more if it may need them.
    static std::size_t bytes_for(const DecodedKernel& code, unsigned lanes, u64 stack_bytes);
    /// Takes that many bytes from `storage`, and returns their end.
    std::byte* prepare(const DecodedKernel& code, unsigned lanes, u64 stack_bytes, std::byte* storage);
    void reset();

    /// Local memory moves when it grows.
    std::byte* memory(unsigned lane) { return bytes_ + lane * stride_; }
    std::size_t stride() const { return stride_; }
    /// The end of the local memory that a lane may use. `lowest_top` is the least for some lanes.
    u32 top(unsigned lane) const { return threads_.empty() ? kernel_frame_ : threads_[lane].frame.top; }
    u32 lowest_top(const Mask& lanes) const;
    u32 base(unsigned lane) const { return threads_.empty() ? 0 : threads_[lane].frame.base; }
    /// `frame` and `caller` are for a lane that is inside a call.
    const Frame& frame(unsigned lane) const { return threads_[lane].frame; }
    const Frame& caller(unsigned lane) const { return threads_[lane].callers.back(); }
    /// The frame that holds an offset into a lane's local memory.
    Frame frame_at(unsigned lane, u64 offset) const;
    /// From the innermost out, if the code moves its stack.
    template <class Visit>
    void for_each_frame(unsigned lane, const Visit& visit) const {
        visit(threads_[lane].frame);
        std::for_each(threads_[lane].callers.rbegin(), threads_[lane].callers.rend(), visit);
    }

    // Handlers.
    static const Op* call(Gang& gang, const Op& op); ///< Its state is a `const Call*`.
    static const Op* leave(Gang& gang, const Op& op);
    static void frame_address(Gang& gang, const Op& op);
    static void load(Gang& gang, const Op& op); ///< The state of `load` and `store` is a FrameRange.
    static void store(Gang& gang, const Op& op);
    static void allocate(Gang& gang, const Op& op); ///< Its state is the alignment.
    static void save_top(Gang& gang, const Op& op);
    static void restore_top(Gang& gang, const Op& op);

private:
    struct Thread {
        Frame frame;
        std::vector<Frame> callers;
        std::vector<u64> saved;
    };

    void enter(Gang& gang, const Op& op, unsigned lane, const Routine& routine);
    void raise_top(Gang& gang, const Op& op, unsigned lane, u64 top);
    void widen(Gang& gang, const Op& op, unsigned lane, u64 top);

    std::byte* bytes_ = nullptr;
    std::vector<Thread> threads_; ///< Empty if the code never moves its stack.
    const Routine* kernel_ = nullptr;
    std::size_t lanes_ = 0;
    /// From one lane's memory to the next. It starts small, which suits the cache, and grows as far as there is room.
    std::size_t stride_ = 0, widest_stride_ = 0;
    u32 kernel_frame_ = 0;
    u64 limit_ = 0;
};

} // namespace latecu::ptx
