#include "emulator/driver/memory/stream_values.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <atomic>

namespace latecu::emulator {
namespace {

// A word that streams write and wait on. The host may use it at the same time, so it is accessed atomically.
template <class T>
class Word {
public:
    Word(const Context& context, sys::Deviceptr address) : memory_(device_range(address, sizeof(T))) {
        require(address % sizeof(T) == 0, "the address of the value is misaligned");
        require(memory_.allocation->kind != Allocation::managed && !memory_.allocation->pool,
                "stream memory operations work on neither managed nor pool memory");
        if (driver_version() < 12000)
            context.device->require_feature(sys::device_attribute_can_use_stream_mem_ops_v1);
    }

    std::atomic<T>& operator*() const {
        static_assert(sizeof(std::atomic<T>) == sizeof(T));
        return *reinterpret_cast<std::atomic<T>*>(memory_.use());
    }

    void store(T value) const {
        **this = value;
        if (WriteTracker* written = memory_.written())
            written->mark(memory_.data, sizeof(T));
        record(MemoryUse::atomic_write);
    }

    void record(MemoryUse kind) const { memory_.record_use(kind, 0, sizeof(T)); }

private:
    Range memory_;
};

/// Tries to do one operation, and says whether it is done.
using Operation = std::function<bool()>;

template <class T>
Operation write_operation(const Context& context, sys::Deviceptr address, T value, unsigned flags) {
    require(flags <= sys::stream_write_value_no_memory_barrier, "unknown flags");
    return [word = Word<T>(context, address), value] {
        word.store(value);
        return true;
    };
}

template <class T>
bool satisfies(T seen, unsigned comparison, T value) {
    switch (comparison) {
    case sys::stream_wait_value_geq: // Counters may wrap round.
        return static_cast<std::make_signed_t<T>>(seen - value) >= 0;
    case sys::stream_wait_value_eq:
        return seen == value;
    case sys::stream_wait_value_and:
        return (seen & value) != 0;
    default:
        return static_cast<T>(~(seen | value)) != 0;
    }
}

template <class T>
Operation wait_operation(const Context& context, sys::Deviceptr address, T value, unsigned flags) {
    if (flags & sys::stream_wait_value_flush)
        context.device->require_feature(sys::device_attribute_can_flush_remote_writes);
    const unsigned comparison = flags & ~unsigned{sys::stream_wait_value_flush};
    require(comparison <= sys::stream_wait_value_nor, "unknown flags");
    return [word = Word<T>(context, address), value, comparison] {
        const bool is_satisfied = satisfies<T>(*word, comparison, value);
        if (is_satisfied)
            word.record(MemoryUse::atomic_read);
        return is_satisfied;
    };
}

Operation operation_of(const Context& context, const sys::StreamBatchMemOpParams& step) {
    const auto& write = step.writeValue;
    const auto& wait = step.waitValue;
    switch (step.operation) {
    case sys::stream_mem_op_write_value_32:
        return write_operation(context, write.address, write.value, write.flags);
    case sys::stream_mem_op_write_value_64:
        return write_operation(context, write.address, write.value64, write.flags);
    case sys::stream_mem_op_wait_value_32:
        return wait_operation(context, wait.address, wait.value, wait.flags);
    case sys::stream_mem_op_wait_value_64:
        return wait_operation(context, wait.address, wait.value64, wait.flags);
    case sys::stream_mem_op_barrier:
        return [] { return true; };
    case sys::stream_mem_op_flush_remote_writes:
        refuse(sys::error_not_supported, "CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES is not modelled");
    case sys::stream_mem_op_atomic_reduction:
        refuse(sys::error_not_supported, "CU_STREAM_MEM_OP_ATOMIC_REDUCTION is not modelled");
    default:
        refuse(sys::error_invalid_value, "unknown memory operation");
    }
}

bool is_write(sys::StreamBatchMemOpType type) {
    return type == sys::stream_mem_op_write_value_32 || type == sys::stream_mem_op_write_value_64;
}

// A captured batch is one node. Otherwise each operation is a task, so that what follows a write need not follow a wait
// that comes after it.
void submit_batch(sys::Stream where, std::span<const sys::StreamBatchMemOpParams> operations) {
    const auto stream = get_stream(where);
    Work whole = batch_work(*stream->context, operations);
    if (stream->capture || operations.size() == 1)
        return submit(*stream, std::move(whole));
    for (const sys::StreamBatchMemOpParams& operation : operations)
        submit(*stream, batch_work(*stream->context, {&operation, 1}));
}

template <sys::StreamBatchMemOpType Type, class T>
void submit_value(sys::Stream stream, sys::Deviceptr address, T value, unsigned flags) {
    sys::StreamBatchMemOpParams step{};
    const auto fill = [&](auto operation) {
        operation.operation = Type;
        operation.address = address;
        operation.flags = flags;
        if constexpr (sizeof value == sizeof operation.value)
            operation.value = value;
        else
            operation.value64 = value;
        return operation;
    };
    if (is_write(Type))
        step.writeValue = fill(decltype(step.writeValue){});
    else
        step.waitValue = fill(decltype(step.waitValue){});
    submit_batch(stream, {&step, 1});
}

} // namespace

Work batch_work(const Context& context, std::span<const sys::StreamBatchMemOpParams> operations) {
    require(operations.size() < 256, "a batch has at most 255 operations");
    Work work{.type = sys::graph_node_type_batch_mem_op, .label = "memory operation"};
    std::vector<Operation> steps;
    for (const sys::StreamBatchMemOpParams& step : operations) {
        steps.push_back(operation_of(context, step));
        work.fixed.insert(work.fixed.end(), {static_cast<std::uint64_t>(step.operation),
                                             is_write(step.operation) ? step.writeValue.flags : 0});
    }
    // Each task has its own copy, and so its own place in the batch.
    work.ready = [steps = std::move(steps), next = std::size_t{0}]() mutable {
        while (next < steps.size() && steps[next]())
            ++next;
        return next == steps.size();
    };
    work.params = std::make_shared<NodeParams>(Batch{handle(context), {operations.begin(), operations.end()}});
    return work;
}

void model_stream_values(Model& cu) {
    cu.StreamWriteValue32 = cu.StreamWriteValue32_v2 = submit_value<sys::stream_mem_op_write_value_32, std::uint32_t>;
    cu.StreamWriteValue64 = cu.StreamWriteValue64_v2 = submit_value<sys::stream_mem_op_write_value_64, std::uint64_t>;
    cu.StreamWaitValue32 = cu.StreamWaitValue32_v2 = submit_value<sys::stream_mem_op_wait_value_32, std::uint32_t>;
    cu.StreamWaitValue64 = cu.StreamWaitValue64_v2 = submit_value<sys::stream_mem_op_wait_value_64, std::uint64_t>;
    cu.StreamBatchMemOp = cu.StreamBatchMemOp_v2 = [](sys::Stream stream, unsigned count,
                                                      sys::StreamBatchMemOpParams* operations, unsigned flags) {
        require(count > 0 && flags == 0, "the batch is empty, or has flags");
        submit_batch(stream, {&required(operations), count});
    };
}

} // namespace latecu::emulator
