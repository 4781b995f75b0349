// Words of memory that streams write and wait on.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <atomic>
#include <span>

namespace latecu::emulator {
namespace {

// A word that streams write and wait on. The host may use it at the same time, so it is accessed atomically.
template <class T>
class Word {
public:
    Word(const Stream& stream, sys::Deviceptr address) : memory_(device_range(address, sizeof(T))) {
        require(address % sizeof(T) == 0, "the address of the value is misaligned");
        require(memory_.allocation->kind != Allocation::managed && !memory_.allocation->pool,
                "stream memory operations work on neither managed nor pool memory");
        if (driver_version() < 12000)
            stream.context->device->require_feature(sys::device_attribute_can_use_stream_mem_ops_v1);
    }

    std::atomic<T>& operator*() const {
        static_assert(sizeof(std::atomic<T>) == sizeof(T));
        return *reinterpret_cast<std::atomic<T>*>(memory_.use());
    }

    void store(T value) const {
        **this = value;
        if (WriteTracker* written = memory_.written())
            written->mark(memory_.data, sizeof(T));
    }

private:
    Range memory_;
};

template <class T>
Work write_work(const Stream& stream, sys::Deviceptr address, T value, unsigned flags) {
    require(flags <= sys::stream_write_value_no_memory_barrier, "unknown flags");
    return {.type = sys::graph_node_type_batch_mem_op,
            .label = "write value",
            .run = [word = Word<T>(stream, address), value] { word.store(value); }};
}

template <class T>
Work wait_work(const Stream& stream, sys::Deviceptr address, T value, unsigned flags) {
    if (flags & sys::stream_wait_value_flush)
        stream.context->device->require_feature(sys::device_attribute_can_flush_remote_writes);
    const unsigned comparison = flags & ~unsigned{sys::stream_wait_value_flush};
    require(comparison <= sys::stream_wait_value_nor, "unknown flags");
    const auto ready = [word = Word<T>(stream, address), value, comparison] {
        const T seen = *word;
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
    };
    return {.type = sys::graph_node_type_batch_mem_op, .label = "wait for value", .ready = ready};
}

Work batch_work(const Stream& stream, const sys::StreamBatchMemOpParams& step) {
    const auto& write = step.writeValue;
    const auto& wait = step.waitValue;
    switch (step.operation) {
    case sys::stream_mem_op_write_value_32:
        return write_work(stream, write.address, write.value, write.flags);
    case sys::stream_mem_op_write_value_64:
        return write_work(stream, write.address, write.value64, write.flags);
    case sys::stream_mem_op_wait_value_32:
        return wait_work(stream, wait.address, wait.value, wait.flags);
    case sys::stream_mem_op_wait_value_64:
        return wait_work(stream, wait.address, wait.value64, wait.flags);
    case sys::stream_mem_op_barrier:
        return {.type = sys::graph_node_type_batch_mem_op, .label = "barrier"};
    case sys::stream_mem_op_flush_remote_writes:
        refuse(sys::error_not_supported, "CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES is not modelled");
    case sys::stream_mem_op_atomic_reduction:
        refuse(sys::error_not_supported, "CU_STREAM_MEM_OP_ATOMIC_REDUCTION is not modelled");
    default:
        refuse(sys::error_invalid_value, "unknown memory operation");
    }
}

template <class T, Work (*Make)(const Stream&, sys::Deviceptr, T, unsigned)>
void submit_value(sys::Stream where, sys::Deviceptr address, T value, unsigned flags) {
    const auto stream = get_stream(where);
    submit(*stream, Make(*stream, address, value, flags));
}

} // namespace

void model_stream_values(Model& cu) {
    cu.StreamWriteValue32 = cu.StreamWriteValue32_v2 = submit_value<std::uint32_t, write_work>;
    cu.StreamWriteValue64 = cu.StreamWriteValue64_v2 = submit_value<std::uint64_t, write_work>;
    cu.StreamWaitValue32 = cu.StreamWaitValue32_v2 = submit_value<std::uint32_t, wait_work>;
    cu.StreamWaitValue64 = cu.StreamWaitValue64_v2 = submit_value<std::uint64_t, wait_work>;
    cu.StreamBatchMemOp = cu.StreamBatchMemOp_v2 = [](sys::Stream where, unsigned count,
                                                      sys::StreamBatchMemOpParams* steps, unsigned flags) {
        const auto stream = get_stream(where);
        require(count > 0 && count < 256 && flags == 0, "a batch has 1 to 255 operations, and no flags");
        std::vector<Work> batch;
        for (const auto& step : std::span(&required(steps), count))
            batch.push_back(batch_work(*stream, step));
        for (Work& work : batch)
            submit(*stream, std::move(work));
    };
}

} // namespace latecu::emulator
