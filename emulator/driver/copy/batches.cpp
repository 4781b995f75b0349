// Batches of copies. The hints among their attributes only affect speed. All is checked before anything is queued.
#include "emulator/driver/memory/batches.hpp"
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/texture/arrays.hpp"

namespace latecu::emulator {
namespace {

struct BatchedCopy {
    CopyRequest request;
    sys::MemcpySrcAccessOrder order;
};

// `failed` gets the index of the copy that is refused.
template <class Read>
std::vector<BatchedCopy> read_batch(std::size_t count, std::size_t* failed, Read read) {
    std::vector<BatchedCopy> copies;
    for (std::size_t i = 0; i < count; ++i) {
        write_if_given(failed, i);
        const auto& [request, order] = copies.emplace_back(read(i));
        require(order >= sys::memcpy_src_access_order_stream && order <= sys::memcpy_src_access_order_any,
                "unknown order of access to the source");
        require(!request.extent.empty(), "a copy of the batch is empty");
    }
    write_if_given(failed, SIZE_MAX);
    return copies;
}

void submit_batch(Stream& stream, const std::vector<BatchedCopy>& copies) {
    std::vector<CheckedCopy> checked;
    checked.reserve(copies.size());
    for (const BatchedCopy& copy : copies)
        checked.push_back(check_copy(copy.request));
    for (std::size_t i = 0; i < copies.size(); ++i)
        submit_copy(stream, checked[i], copies[i].order == sys::memcpy_src_access_order_during_api_call);
}

void copy_batch(sys::Deviceptr* to, sys::Deviceptr* from, std::size_t* sizes, std::size_t count,
                sys::MemcpyAttributes* attributes, std::size_t* firsts, std::size_t attribute_count,
                std::size_t* failed, sys::Stream where) {
    write_if_given(failed, SIZE_MAX);
    const auto stream = batch_stream(where);
    require(to && from && sizes, "a list is null");
    const BatchSettings settings(attributes, firsts, attribute_count, count);
    const auto read = [&](std::size_t i) {
        const CopyRequest request{{sys::memorytype_unified, from[i]}, {sys::memorytype_unified, to[i]}, {sizes[i]}};
        if (sizes[i] > 0) // Unlike a 3D batch, this one says which copy has a bad address.
            check_copy(request);
        return BatchedCopy{request, settings[i].srcAccessOrder};
    };
    submit_batch(*stream, read_batch(count, failed, read));
}

// 0 for memory that is not an array's.
std::size_t element_size_of(const sys::Memcpy3DOperand& end) {
    if (end.type == sys::memcpy_operand_type_pointer)
        return 0;
    require(end.type == sys::memcpy_operand_type_array, "unknown type of operand");
    const Shape& shape = get<Array>(end.op.array.array)->shape;
    return element_size(shape.Format, shape.NumChannels);
}

CopyOperand operand_of(const sys::Memcpy3DOperand& end, const sys::Extent3D& extent, std::size_t element) {
    if (end.type == sys::memcpy_operand_type_array) {
        const auto& [array, offset] = end.op.array;
        return {sys::memorytype_array, 0, array, checked_multiply(offset.x, element), offset.y, offset.z};
    }
    const auto& memory = end.op.ptr;
    require((memory.rowLength == 0 || memory.rowLength >= extent.width) &&
                (memory.layerHeight == 0 || memory.layerHeight >= extent.height),
            "the copy is wider than a row, or higher than a layer");
    return {.type = sys::memorytype_unified,
            .address = memory.ptr,
            .pitch = checked_multiply(memory.rowLength, element),
            .height = memory.layerHeight};
}

// Widths count the elements of an array, if either end is one, and otherwise bytes.
BatchedCopy read_3d(const sys::Memcpy3dBatchOp& copy) {
    const std::size_t source = element_size_of(copy.src), destination = element_size_of(copy.dst);
    require(source == destination || source == 0 || destination == 0, "the arrays' elements differ in size");
    require(copy.flags <= sys::memcpy_flag_prefer_overlap_with_compute, "unknown flags");
    const std::size_t element = std::max<std::size_t>({source, destination, 1});
    return {{operand_of(copy.src, copy.extent, element),
             operand_of(copy.dst, copy.extent, element),
             {checked_multiply(copy.extent.width, element), copy.extent.height, copy.extent.depth}},
            copy.srcAccessOrder};
}

void copy_3d_batch(std::size_t count, sys::Memcpy3dBatchOp* copies, std::size_t* failed, unsigned long long flags,
                   sys::Stream where) {
    write_if_given(failed, SIZE_MAX);
    const auto stream = batch_stream(where);
    require(count > 0 && copies && flags == 0, "the batch is empty, or has flags");
    submit_batch(*stream, read_batch(count, failed, [&](std::size_t i) { return read_3d(copies[i]); }));
}

} // namespace

void model_copy_batches(Model& cu) {
    using sys::Deviceptr, std::size_t;
    cu.MemcpyBatchAsync = copy_batch;
    cu.MemcpyBatchAsync_v2 = [](Deviceptr* to, Deviceptr* from, size_t* sizes, size_t count,
                                sys::MemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                                sys::Stream stream) {
        copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, nullptr, stream);
    };
    cu.MemcpyWithAttributesAsync = [](Deviceptr to, Deviceptr from, size_t size, sys::MemcpyAttributes* attributes,
                                      sys::Stream stream) {
        size_t first = 0;
        copy_batch(&to, &from, &size, 1, attributes, &first, 1, nullptr, stream);
    };
    cu.Memcpy3DBatchAsync = copy_3d_batch;
    cu.Memcpy3DBatchAsync_v2 = [](size_t count, sys::Memcpy3dBatchOp* copies, unsigned long long flags,
                                  sys::Stream stream) { copy_3d_batch(count, copies, nullptr, flags, stream); };
    cu.Memcpy3DWithAttributesAsync = [](sys::Memcpy3dBatchOp* copy, unsigned long long flags, sys::Stream stream) {
        copy_3d_batch(1, copy, nullptr, flags, stream);
    };
}

} // namespace latecu::emulator
