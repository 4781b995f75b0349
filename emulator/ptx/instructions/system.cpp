// `trap`, `alloca`, cache hints, and calls of the functions that a driver provides: malloc, free, assert, printf and
// cudaGraphSetConditional.
#include "instructions.hpp"

#include <atomic>

namespace latecu::ptx {
namespace {

constexpr u64 heap_alignment = 16;

void trap(Gang& gang, const Op& op) {
    gang.fail(op, gang.active.first(), Finding::Kind::trap, "it has reached a trap");
}

// The sources are the condition, the file, the line and the function.
void fail_assertion(Gang& gang, const Op& op) {
    const unsigned lane = gang.active.first();
    const auto text = [&](unsigned source) {
        return read_text(gang, op, lane, gang.get(op.source(source), lane), 4096);
    };
    gang.fail(op, lane, Finding::Kind::assertion,
              "the assertion '" + text(0) + "' has failed, at " + text(1) + ':' +
                  std::to_string(static_cast<u32>(gang.get(op.source(2), lane))) + " in " + text(3));
}

void report_heap(const Gang& gang, unsigned lane, const Allocation& block, bool is_allocated) {
    for (Observer* observer : gang.grid->observers)
        observer->heap_changed(gang.threads(lane / warp_size, 1U << lane % warp_size), block, is_allocated);
}

// The sources are the size and the alignment.
void allocate(Gang& gang, const Op& op) {
    Host& host = gang.grid->host();
    for (const unsigned lane : gang.active) {
        const u64 size = gang.get(op.source(0), lane), alignment = gang.get(op.source(1), lane);
        const u64 address =
            std::has_single_bit(alignment) ? host.allocate(size, std::max(alignment, heap_alignment)) : 0;
        if (address != 0 && gang.is_observed)
            report_heap(gang, lane, host.find(address), true);
        gang.set(op.result(), lane, address);
    }
    gang.memory->clear_caches();
}

void release(Gang& gang, const Op& op) {
    Host& host = gang.grid->host();
    for (const unsigned lane : gang.active) {
        const u64 address = gang.get(op.source(), lane);
        if (address == 0)
            continue;
        const Allocation block = gang.is_observed ? host.find(address) : Allocation{};
        if (!host.release(address))
            gang.fail(op, lane, Finding::Kind::illegal_address,
                      "'free' is given " + hexadecimal(address) + ", which is not a live block from 'malloc'");
        report_heap(gang, lane, block, false);
    }
    gang.memory->clear_caches();
}

// The sources are the handle, which is the address of a word of device memory, and the value for that word.
void set_conditional(Gang& gang, const Op& op) {
    constexpr AccessSpec store{.size = sizeof(u32), .kind = Access::Kind::write, .order = Order::relaxed};
    for (const unsigned lane : gang.active) {
        std::byte* const word = gang.memory->access(gang, op, store, gang.get(op.source(0), lane), lane);
        std::atomic_ref(*reinterpret_cast<u32*>(word))
            .store(static_cast<u32>(gang.get(op.source(1), lane)), std::memory_order_relaxed);
    }
}

void emit_allocation(Decoder& d, const Values& result, Value size, Value alignment) {
    d.code().uses_heap = true;
    d.emit(handlers<allocate>, result, {size, alignment});
}

} // namespace

void decode_trap(Decoder& d) {
    d.emit(handlers<trap>, {}, {});
}

void decode_alloca(Decoder& d) {
    d.code().moves_stack = d.code().has_dynamic_stack = true;
    if (d.opcode() == Opcode::stacksave)
        return d.emit(handlers<Stacks::save_top>, d.results(), {});
    if (d.opcode() == Opcode::stackrestore)
        return d.emit(handlers<Stacks::restore_top>, {}, d.sources());
    const u64 alignment = d.operand_count() > 2 ? d.operand(2).value : 0;
    d.emit(handlers<Stacks::allocate>, d.results(), {d.source(d.operand(1))}, std::max<u64>(alignment, 8));
}

// None of these has an effect here: a sleep may be of zero length, and each grid ends before the next in its stream
// starts.
void decode_hint(Decoder& d) {
    d.ignore({M::l1, M::l2, M::l2_evict_normal, M::l2_evict_unchanged, M::l2_evict_first, M::l2_evict_last,
              M::fractional, M::range, M::cvt, M::mask, M::launch_dependents, M::wait});
    for (const Value policy : d.results())
        d.copy(policy, d.constant(0));
}

bool decode_system_call(Decoder& d, std::string_view name, const Values& results, const Values& arguments) {
    const Values result = results.empty() ? Values{d.temporary(true)} : results;
    if (name == "vprintf" && arguments.size() == 2)
        d.emit(handlers<print_formatted>, result, arguments);
    else if (name == "__assertfail" && arguments.size() >= 4)
        d.emit(handlers<fail_assertion>, {}, arguments);
    else if (name == "malloc" && arguments.size() == 1)
        emit_allocation(d, result, arguments[0], d.constant(heap_alignment));
    else if (name == "__cuda_syscall_aligned_malloc" && arguments.size() == 2)
        emit_allocation(d, result, arguments[0], arguments[1]);
    else if (name == "free" && arguments.size() == 1)
        d.emit(handlers<release>, {}, arguments);
    else if (name == "cudaGraphSetConditional" && arguments.size() == 2)
        d.emit(handlers<set_conditional>, {}, arguments);
    else
        return false;
    return true;
}

} // namespace latecu::ptx
