// What the driver says of each kind of memory, and which calls take which kind.
#include "question.hpp"

#include <cstdio>

namespace differential {
namespace {

using sys::Deviceptr;

constexpr std::size_t allocated_bytes = 4096, offset = 8;
constexpr std::uint64_t untouched = 0xAAAA'AAAA'AAAA'AAAA;

std::string hexadecimal(std::uint64_t value) {
    char digits[17];
    std::snprintf(digits, sizeof digits, "%llx", static_cast<unsigned long long>(value));
    return digits;
}

// Addresses and handles differ from run to run. Numbers are given whole, which shows how many bytes were written.
std::string attribute_text(const Rig& rig, int attribute, std::uint64_t value, Deviceptr start) {
    if (value == 0 || value == untouched)
        return value == 0 ? "0" : "untouched";
    switch (attribute) {
    case sys::pointer_attribute_context:
        return value == address(rig.context) ? "context" : "other";
    case sys::pointer_attribute_device_pointer:
    case sys::pointer_attribute_host_pointer:
    case sys::pointer_attribute_range_start_addr:
        return value - start < granule ? "+" + std::to_string(value - start) : "other";
    case sys::pointer_attribute_mapping_base_addr: // A GPU cuts small allocations from larger mappings.
        return value <= start + offset ? "below" : "above";
    case sys::pointer_attribute_mapping_size:
    case sys::pointer_attribute_buffer_id:
    case sys::pointer_attribute_mempool_handle:
    case sys::pointer_attribute_memory_block_id:
        return "some";
    default:
        return hexadecimal(value).erase(0, value >> 32 == untouched >> 32 ? 8 : 0);
    }
}

// Peer-to-peer tokens, RDMA and decompression depend on the machine.
std::string attributes(const Rig& rig, Deviceptr start, bool as_list) {
    Answer answer;
    for (int number = 1; number <= sys::pointer_attribute_is_hw_decompress_capable; ++number) {
        auto attribute = static_cast<sys::PointerAttribute>(number);
        if (attribute == sys::pointer_attribute_p2p_tokens)
            continue;
        std::uint64_t value = untouched;
        void* place = &value;
        const sys::Result result = as_list ? cu().PointerGetAttributes(1, &attribute, &place, start + offset)
                                           : cu().PointerGetAttribute(place, attribute, start + offset);
        if (attribute == sys::pointer_attribute_is_gpu_direct_rdma_capable ||
            attribute == sys::pointer_attribute_is_hw_decompress_capable)
            value &= ~std::uint64_t{1};
        answer << std::to_string(number) + "=" +
                      (result ? "error" + std::to_string(result) : attribute_text(rig, number, value, start));
    }
    return answer;
}

Deviceptr variable(const Rig& rig, const char* name) {
    Deviceptr start = 0;
    MUST(ModuleGetGlobal_v2(&start, nullptr, rig.module, name));
    return start;
}

std::string address_range(Deviceptr start) {
    Deviceptr base = 0;
    std::size_t size = 0;
    const sys::Result result = cu().MemGetAddressRange_v2(&base, &size, start + offset);
    return std::to_string(result) + (result ? "" : (base == start ? "/start/" : "/other/") + std::to_string(size));
}

template <class T, class... Parameters>
std::string result_and_output(sys::Result (*function)(T*, Parameters...),
                              std::type_identity_t<Parameters>... arguments) {
    T output{};
    const sys::Result result = function(&output, arguments...);
    return std::to_string(result) + (result ? "" : "/" + std::to_string(output));
}

struct Use {
    const char* name;
    std::string (*of)(Rig& rig, Deviceptr start);
};

#define USE(function, ...)                                                                                             \
    Use {                                                                                                              \
        "cu" #function,                                                                                                \
            []([[maybe_unused]] Rig& rig, Deviceptr start) { return std::to_string(cu().function(__VA_ARGS__)); }      \
    }

constexpr unsigned one = 1;

constexpr Use uses[] = {
    {"cuMemGetAddressRange", [](Rig&, Deviceptr start) { return address_range(start); }},
    USE(MemFree_v2, start),
    USE(MemFreeAsync, start, rig.stream),
    USE(MemFreeHost, pointer(start)),
    USE(MemHostUnregister, pointer(start)),
    USE(MemHostRegister_v2, pointer(start), allocated_bytes, 0),
    {"cuMemHostGetFlags",
     [](Rig&, Deviceptr start) { return result_and_output(cu().MemHostGetFlags, pointer(start)); }},
    USE(MemHostGetDevicePointer_v2, unread, pointer(start), 0),
    USE(PointerSetAttribute, &one, sys::pointer_attribute_sync_memops, start),
    USE(MemRetainAllocationHandle, unread, pointer(start)),
    {"cuMemGetAccess", [](Rig&, Deviceptr start) { return result_and_output(cu().MemGetAccess, &device_0, start); }},
    USE(MemAdvise, start, 256, sys::mem_advise_set_read_mostly, 0),
    USE(MemPrefetchAsync, start, 256, 0, rig.stream),
    USE(StreamAttachMemAsync, rig.stream, start, 0, sys::mem_attach_global),
    USE(StreamWriteValue32_v2, rig.stream, start, 1, 0),
};

std::string mapping_in_reservation(Rig&) {
    const Deviceptr start = Rig::reserve(4 * granule), inside = start + granule + offset;
    Rig::map(start + granule);
    Answer answer;
    for (const auto attribute : {sys::pointer_attribute_range_start_addr, sys::pointer_attribute_mapping_base_addr,
                                 sys::pointer_attribute_range_size, sys::pointer_attribute_mapping_size}) {
        Deviceptr value = 0;
        MUST(PointerGetAttribute(&value, attribute, inside));
        answer << static_cast<long long>(value >= start ? value - start : value);
    }
    return answer << address_range(start + granule);
}

std::string parts_of_granules(Rig&) {
    const Deviceptr start = Rig::reserve(2 * granule);
    Rig::map(start, 2 * granule);
    return Answer() << cu().MemAddressReserve(unread, 64 << 10, 0, 0, 0)
                    << cu().MemSetAccess(start, granule, &read_write, 1) << cu().MemUnmap(start, granule);
}

std::string graph_after_remap(Rig& rig) {
    const Deviceptr start = rig.allocate(Kind::mapped);
    sys::Graph graph = nullptr;
    MUST(StreamBeginCapture_v2(rig.stream, sys::stream_capture_mode_relaxed));
    MUST(MemcpyDtoDAsync_v2(rig.words, start, 4, rig.stream));
    MUST(MemsetD32Async(start, 6, 1, rig.stream));
    MUST(StreamEndCapture(rig.stream, &graph));
    const sys::GraphExec exec = make(cu().GraphInstantiateWithFlags, graph, 0);
    MUST(MemUnmap(start, granule));
    Rig::map(start);
    MUST(MemsetD32_v2(start, 5, 1));
    MUST(CtxSynchronize());
    return Answer() << cu().GraphLaunch(exec, rig.stream) << Rig::read_word(rig.words) << Rig::read_word(start);
}

std::string pools_by_location(Rig&) {
    sys::MemLocation location = device_0;
    constexpr auto pinned = sys::mem_allocation_type_pinned;
    const sys::MemoryPool usual = make(cu().DeviceGetDefaultMemPool, 0),
                          own = make(cu().MemPoolCreate, &pool_properties);
    return Answer() << (make(cu().MemGetDefaultMemPool, &location, pinned) == usual)
                    << cu().MemSetMemPool(&location, pinned, own)
                    << (make(cu().MemGetMemPool, &location, pinned) == own) << (make(cu().DeviceGetMemPool, 0) == own)
                    << cu().MemPoolDestroy(own) << (make(cu().MemGetMemPool, &location, pinned) == usual);
}

std::string batch_of_copies(Rig& rig) {
    unsigned first = 3, second = 4;
    Deviceptr to[] = {rig.words, rig.words + 4}, from[] = {address(&first), address(&second)};
    std::size_t sizes[] = {4, 4}, start = 0;
    sys::MemcpyAttributes how{sys::memcpy_src_access_order_during_api_call, {}, {}, 0}, unset{};
    Answer answer;
    answer << cu().MemcpyBatchAsync_v2(to, from, sizes, 2, &how, &start, 1, rig.stream);
    first = second = 0;
    return answer << Rig::read_word(to[0]) << Rig::read_word(to[1])
                  << cu().MemcpyBatchAsync_v2(to, from, sizes, 2, &how, &start, 1, nullptr)
                  << cu().MemcpyBatchAsync_v2(to, from, sizes, 0, &how, &start, 1, rig.stream)
                  << cu().MemcpyBatchAsync_v2(to, from, sizes, 2, &unset, &start, 1, rig.stream);
}

std::string batch_of_prefetches(Rig& rig) {
    Deviceptr starts[] = {rig.allocate(Kind::managed), rig.allocate(Kind::managed)};
    std::size_t sizes[] = {allocated_bytes, allocated_bytes}, first = 0;
    sys::MemLocation location = device_0;
    int last = -5;
    return Answer() << cu().MemPrefetchBatchAsync(starts, sizes, 2, &location, &first, 1, 0, rig.stream)
                    << cu().StreamSynchronize(rig.stream)
                    << cu().MemRangeGetAttribute(&last, sizeof last, sys::mem_range_attribute_last_prefetch_location,
                                                 starts[1], allocated_bytes)
                    << last << cu().MemPrefetchBatchAsync(starts, sizes, 2, &location, &first, 1, 0, nullptr)
                    << cu().MemDiscardBatchAsync(starts, sizes, 2, 0, rig.stream)
                    << cu().MemDiscardBatchAsync(&rig.words, sizes, 1, 0, rig.stream)
                    << cu().MemDiscardAndPrefetchBatchAsync(starts, sizes, 2, &location, &first, 1, 0, rig.stream);
}

} // namespace

Questions memory_questions() {
    Questions questions;
    for (const bool as_list : {false, true}) {
        const std::string function = as_list ? "cuPointerGetAttributes of " : "cuPointerGetAttribute of ";
        for (const Kind kind : all_kinds)
            questions.push_back({function + name_of(kind) + " memory",
                                 [=](Rig& rig) { return attributes(rig, rig.allocate(kind), as_list); }});
        questions.push_back(
            {function + "reserved addresses", [=](Rig& rig) { return attributes(rig, Rig::reserve(), as_list); }});
        for (const char* name : {"word", "constant", "shared_word"})
            questions.push_back({function + "the variable " + name,
                                 [=](Rig& rig) { return attributes(rig, variable(rig, name) - offset, as_list); }});
    }
    for (const Use& use : uses)
        questions.push_back({use.name, [&use](Rig& rig) -> std::string {
                                 Answer answer;
                                 for (const Kind kind : all_kinds)
                                     answer << name_of(kind) + "=" + use.of(rig, rig.allocate(kind));
                                 return answer;
                             }});
    questions.insert(questions.end(),
                     {{"the range and the mapping around an address in a larger reservation", mapping_in_reservation},
                      {"reserve, give access to and unmap part of a granule or a mapping", parts_of_granules},
                      {"pools by location", pools_by_location},
                      {"a batch of copies", batch_of_copies},
                      {"a batch of prefetches", batch_of_prefetches},
                      {"a graph's copy and fill after a remap", graph_after_remap}});
    return questions;
}

} // namespace differential
