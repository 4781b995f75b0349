// Makes the objects that questions use.
#include "rig.hpp"

#include <utility>

namespace differential {
namespace {

sys::Context new_context() {
    MUST(Init(0));
    return make(cu().CtxCreate_v2, 0, 0);
}

} // namespace

const char* const kernels_ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .global .u32 word;
.visible .const .u32 constant;
.visible .global .attribute(.managed) .u32 shared_word;
.visible .entry nothing() { ret; }
.visible .entry report(.param .u64 words, .param .u32 integer, .param .f32 real) {
    .reg .b64 %out; .reg .b32 %r; .reg .f32 %f;
    ld.param.u64 %out, [words];
    ld.param.u32 %r, [integer];                     st.u32 [%out], %r;
    ld.param.f32 %f, [real]; cvt.rzi.u32.f32 %r, %f; st.u32 [%out + 4], %r;
    mov.u32 %r, %ntid.x;                            st.u32 [%out + 8], %r;
    mov.u32 %r, %ntid.z;                            st.u32 [%out + 12], %r;
    mov.u32 %r, %nctaid.x;                          st.u32 [%out + 16], %r;
    mov.u32 %r, %nctaid.y;                          st.u32 [%out + 20], %r;
    mov.u32 %r, %dynamic_smem_size;                 st.u32 [%out + 24], %r;
    ret;
}
)";

void must(sys::Result result, const char* call) {
    if (result != sys::success)
        throw std::runtime_error(std::string(call) + " gave " + std::to_string(result));
}

std::string name_of(Kind kind) {
    constexpr const char* names[] = {"pageable", "pinned", "registered", "managed", "device", "pooled", "mapped"};
    return names[static_cast<int>(kind)];
}

Rig::Rig()
    : context(new_context()), stream(new_stream()), module(new_module()),
      nothing(make(cu().ModuleGetFunction, module, "nothing")), words(make(cu().MemAlloc_v2, 4096)) {
    must(launch(stream), "the first launch");
    MUST(CtxSynchronize());
}

Rig::~Rig() {
    cu().CtxDestroy_v2(context);
}

sys::Deviceptr Rig::allocate(Kind kind, std::size_t bytes) {
    constexpr std::size_t page = 64 << 10;
    sys::Deviceptr start = 0;
    switch (kind) {
    case Kind::pageable:
    case Kind::registered:
        start = (address(host_memory_.emplace_back(bytes + 2 * page).data()) + page) / page * page;
        if (kind == Kind::registered)
            MUST(MemHostRegister_v2(pointer(start), bytes, sys::memhostregister_devicemap));
        return start;
    case Kind::pinned:
        return address(make(cu().MemAllocHost_v2, bytes));
    case Kind::managed:
        return make(cu().MemAllocManaged, bytes, sys::mem_attach_global);
    case Kind::device:
        return make(cu().MemAlloc_v2, bytes);
    case Kind::pooled:
        start = make(cu().MemAllocAsync, bytes, stream);
        MUST(StreamSynchronize(stream));
        return start;
    case Kind::mapped:
        start = reserve();
        map(mappings_.emplace_back(start));
    }
    return start;
}

void Rig::unmap_all() {
    for (const sys::Deviceptr start : std::exchange(mappings_, {})) {
        MUST(CtxSynchronize());
        if (cu().PointerGetAttribute(unread, sys::pointer_attribute_mapped, start) == sys::success)
            MUST(MemUnmap(start, granule));
        MUST(MemAddressFree(start, granule));
    }
}

sys::Deviceptr Rig::reserve(std::size_t bytes) {
    return make(cu().MemAddressReserve, bytes, 0, 0, 0);
}

sys::MemGenericAllocationHandle Rig::new_physical(std::size_t bytes) {
    return make(cu().MemCreate, bytes, &physical_properties, 0);
}

void Rig::map(sys::Deviceptr start, std::size_t bytes) {
    const auto physical = new_physical(bytes);
    MUST(MemMap(start, bytes, 0, physical, 0));
    MUST(MemRelease(physical));
    MUST(MemSetAccess(start, bytes, &read_write, 1));
}

sys::Stream Rig::new_stream(unsigned flags) {
    return make(cu().StreamCreate, flags);
}

sys::Event Rig::new_event() {
    return make(cu().EventCreate, 0);
}

sys::Array Rig::new_array(std::size_t width, std::size_t height, std::size_t depth) {
    const sys::Array3dDescriptor shape{width, height, depth, sys::ad_format_unsigned_int8, 1, 0};
    return make(cu().Array3DCreate_v2, &shape);
}

sys::Module Rig::new_module(const char* ptx) {
    return make(cu().ModuleLoadData, ptx);
}

sys::Library Rig::new_library() {
    return make(cu().LibraryLoadData, kernels_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

sys::Graph Rig::new_graph() const {
    const sys::Graph graph = make(cu().GraphCreate, 0);
    const sys::KernelNodeParams_v1 kernel{nothing, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr};
    make(cu().GraphAddKernelNode, graph, nullptr, 0, &kernel);
    return graph;
}

sys::GraphExec Rig::new_graph_exec() const {
    return make(cu().GraphInstantiateWithFlags, new_graph(), 0);
}

sys::Result Rig::launch(sys::Stream where) const {
    return cu().LaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, where, nullptr, nullptr);
}

unsigned Rig::read_word(sys::Deviceptr where) {
    unsigned word = 0;
    MUST(CtxSynchronize());
    MUST(MemcpyDtoH_v2(&word, where, sizeof word));
    return word;
}

} // namespace differential
