// Writing and awaiting words of memory in a stream's order, singly or in batches.
#include <latecu/stream_values.hpp>

#include "api/core/resource.hpp"

#include <algorithm>
#include <array>

namespace latecu {

using namespace detail;

namespace {

sys::Deviceptr address_of(const DeviceSpan<const void>& word) {
    require_usable(word);
    if (word.size() != 1)
        refuse("stream value", text("a word is a view of one element, not of {}", word.size()));
    if (is_stream_ordered(Access::region(word)))
        refuse("stream value", "the driver takes no word in a stream-ordered buffer; make the buffer on a context");
    return device_address(word.data());
}

unsigned flags_of(Until until) {
    constexpr std::array flags{sys::stream_wait_value_geq, sys::stream_wait_value_eq, sys::stream_wait_value_and,
                               sys::stream_wait_value_nor};
    return flags.at(static_cast<std::size_t>(until));
}

/// CUDA 11.7 gave each of these functions a new export with the same signature; the old ones are off by default.
template <auto newer, auto older, class... Args>
void submit_operation(StreamRef stream, Args... arguments) {
    const ContextGuard guard(stream);
    stream.context().device().require(Feature::stream_memory_operations);
    if (has<newer>())
        call<newer>(stream.native(), arguments...);
    else
        call<older>(stream.native(), arguments...);
}

sys::StreamBatchMemOpParams write_operation(const DeviceSpan<const void>& word, std::uint64_t value) {
    sys::StreamBatchMemOpParams operation{};
    const bool wide = word.element_size() == sizeof(std::uint64_t);
    operation.writeValue = {.operation = wide ? sys::stream_mem_op_write_value_64 : sys::stream_mem_op_write_value_32,
                            .address = address_of(word)};
    operation.writeValue.value64 = value; // Every CUDA platform is little-endian, so this sets the narrow value too.
    return operation;
}

sys::StreamBatchMemOpParams wait_operation(const DeviceSpan<const void>& word, std::uint64_t value, Until until) {
    sys::StreamBatchMemOpParams operation{};
    const bool wide = word.element_size() == sizeof(std::uint64_t);
    operation.waitValue = {.operation = wide ? sys::stream_mem_op_wait_value_64 : sys::stream_mem_op_wait_value_32,
                           .address = address_of(word),
                           .flags = flags_of(until)};
    operation.waitValue.value64 = value;
    return operation;
}

} // namespace

void write_value(StreamRef stream, DeviceSpan<std::uint32_t> word, std::uint32_t value) {
    submit_operation<&Driver::StreamWriteValue32_v2, &Driver::StreamWriteValue32>(stream, address_of(word), value, 0U);
}

void write_value(StreamRef stream, DeviceSpan<std::uint64_t> word, std::uint64_t value) {
    submit_operation<&Driver::StreamWriteValue64_v2, &Driver::StreamWriteValue64>(stream, address_of(word), value, 0U);
}

void wait_value(StreamRef stream, DeviceSpan<const std::uint32_t> word, std::uint32_t value, Until until) {
    submit_operation<&Driver::StreamWaitValue32_v2, &Driver::StreamWaitValue32>(stream, address_of(word), value,
                                                                                flags_of(until));
}

void wait_value(StreamRef stream, DeviceSpan<const std::uint64_t> word, std::uint64_t value, Until until) {
    submit_operation<&Driver::StreamWaitValue64_v2, &Driver::StreamWaitValue64>(stream, address_of(word), value,
                                                                                flags_of(until));
}

ValueBatch& ValueBatch::write(DeviceSpan<std::uint32_t> word, std::uint32_t value) {
    operations_.push_back(write_operation(word, value));
    return *this;
}

ValueBatch& ValueBatch::write(DeviceSpan<std::uint64_t> word, std::uint64_t value) {
    operations_.push_back(write_operation(word, value));
    return *this;
}

ValueBatch& ValueBatch::wait(DeviceSpan<const std::uint32_t> word, std::uint32_t value, Until until) {
    operations_.push_back(wait_operation(word, value, until));
    return *this;
}

ValueBatch& ValueBatch::wait(DeviceSpan<const std::uint64_t> word, std::uint64_t value, Until until) {
    operations_.push_back(wait_operation(word, value, until));
    return *this;
}

void ValueBatch::submit(StreamRef stream) const {
    require_usable(stream);
    constexpr std::size_t most_in_one_call = 255;
    for (std::size_t first = 0; first < operations_.size(); first += most_in_one_call) {
        const auto count = static_cast<unsigned>(std::min(most_in_one_call, operations_.size() - first));
        // The driver only reads the list, though its signature does not say so.
        submit_operation<&Driver::StreamBatchMemOp_v2, &Driver::StreamBatchMemOp>(
            stream, count, const_cast<sys::StreamBatchMemOpParams*>(&operations_[first]), 0U);
    }
}

} // namespace latecu
