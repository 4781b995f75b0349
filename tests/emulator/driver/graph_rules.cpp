// What a graph's nodes may not be, and what an update may not change.
#include "tests/emulator/driver/fixture.hpp"

#include <ostream>

namespace {

struct Rules : Gpu {
    /// What updating a whole instance gives, with the reason, and what setting its one node does.
    struct Outcome {
        int whole = 0, reason = 0, node = 0;

        bool operator==(const Outcome&) const = default;
        friend std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
            return out << outcome.whole << " (" << outcome.reason << "), " << outcome.node;
        }
    };

    static constexpr Outcome accepted{0, 0, 0};
    static constexpr Outcome refused{sys::error_graph_exec_update_failure,
                                     sys::graph_exec_update_error_parameters_changed, sys::error_invalid_value};

    template <class Params, class Add, class Set>
    Outcome change(const Params& first, const Params& second, Add add, Set set) const {
        const auto before = make<sys::Graph>(cu().GraphCreate, 0), after = make<sys::Graph>(cu().GraphCreate, 0);
        const auto node = make<sys::GraphNode>(add, before, nullptr, 0, &first, context);
        make<sys::GraphNode>(add, after, nullptr, 0, &second, context);
        Outcome outcome = update(before, after);
        outcome.node = set(make<sys::GraphExec>(cu().GraphInstantiateWithFlags, before, 0), node, &second, context);
        OK(GraphDestroy(before));
        OK(GraphDestroy(after));
        return outcome;
    }

    static Outcome update(sys::Graph before, sys::Graph after) {
        sys::GraphExecUpdateResult reason{};
        sys::GraphNode culprit = nullptr;
        const int code = cu().GraphExecUpdate(make<sys::GraphExec>(cu().GraphInstantiateWithFlags, before, 0), after,
                                              &culprit, &reason);
        return {code, reason};
    }

    Outcome change(const sys::MemsetNodeParams& first, const sys::MemsetNodeParams& second) const {
        return change(first, second, cu().GraphAddMemsetNode, cu().GraphExecMemsetNodeSetParams);
    }

    Outcome change(const sys::Memcpy3d& first, const sys::Memcpy3d& second) const {
        return change(first, second, cu().GraphAddMemcpyNode, cu().GraphExecMemcpyNodeSetParams);
    }

    sys::Memcpy3d copy_from(sys::Memorytype type, sys::Deviceptr from, std::size_t width = 64,
                            std::size_t height = 1) const {
        return {.srcMemoryType = type,
                .srcHost = as<void>(from),
                .srcDevice = from,
                .srcPitch = 512,
                .srcHeight = height,
                .dstMemoryType = sys::memorytype_device,
                .dstDevice = to,
                .dstPitch = 512,
                .dstHeight = height,
                .WidthInBytes = width,
                .Height = height,
                .Depth = 1};
    }

    sys::Deviceptr to = allocate(4096), device = allocate(4096);
    sys::Deviceptr pinned = reinterpret_cast<sys::Deviceptr>(make<void*>(cu().MemAllocHost_v2, 4096));
    sys::Deviceptr managed = make<sys::Deviceptr>(cu().MemAllocManaged, 4096, sys::mem_attach_global);
};

} // namespace

TEST_CASE_FIXTURE(Rules, "an update may not change a copy's memory types, wherever the memory is") {
    const auto from_device = copy_from(sys::memorytype_device, device);
    CHECK(change(from_device, copy_from(sys::memorytype_device, device + 512, 128)) == accepted);
    CHECK(change(from_device, copy_from(sys::memorytype_device, managed)) == accepted);
    CHECK(change(from_device, copy_from(sys::memorytype_host, pinned)) == refused);
    CHECK(change(from_device, copy_from(sys::memorytype_unified, device)) == refused);
    CHECK(change(copy_from(sys::memorytype_unified, device), copy_from(sys::memorytype_unified, pinned)) == accepted);
}

TEST_CASE_FIXTURE(Rules, "the same goes for copies that were captured") {
    const auto update_from = [&](auto first, auto second) {
        sys::Graph graphs[2] = {};
        OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_relaxed));
        first();
        OK(StreamEndCapture(stream, &graphs[0]));
        OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_relaxed));
        second();
        OK(StreamEndCapture(stream, &graphs[1]));
        const int code = update(graphs[0], graphs[1]).whole;
        OK(GraphDestroy(graphs[0]));
        OK(GraphDestroy(graphs[1]));
        return code;
    };
    const auto unified = [&](sys::Deviceptr from) { return [this, from] { OK(MemcpyAsync(to, from, 64, stream)); }; };
    const auto upload = [&] { OK(MemcpyHtoDAsync_v2(to, as<void>(pinned), 64, stream)); };
    const auto within = [&] { OK(MemcpyDtoDAsync_v2(to, device, 64, stream)); };
    CHECK(update_from(unified(device), unified(pinned)) == 0);
    CHECK(update_from(upload, within) == refused.whole);
    CHECK(update_from(unified(device), within) == refused.whole);
    const auto rows = [&](sys::Deviceptr from) {
        return [this, copy = copy_from(sys::memorytype_device, from, 64, 2)] { OK(Memcpy3DAsync_v2(&copy, stream)); };
    };
    CHECK(update_from(rows(device), rows(device)) == 0);
    CHECK(update_from(rows(device), rows(device + 512)) == refused.whole);
}

TEST_CASE_FIXTURE(Rules, "an update may not change a 2D copy at all") {
    const auto rows = copy_from(sys::memorytype_device, device, 64, 2);
    CHECK(change(rows, rows) == accepted);
    CHECK(change(rows, copy_from(sys::memorytype_device, device + 512, 64, 2)) == refused);
    CHECK(change(copy_from(sys::memorytype_device, device, 512, 2),
                 copy_from(sys::memorytype_device, device + 512, 512, 2)) == refused);
    CHECK(change(copy_from(sys::memorytype_device, device), rows) == refused);
    CHECK(change(rows, copy_from(sys::memorytype_device, device)) == refused);
}

TEST_CASE_FIXTURE(Rules, "an update may not change the size of a 2D fill") {
    const sys::MemsetNodeParams rows{to, 512, 1, 4, 16, 2}, line{to, 0, 1, 4, 16, 1};
    CHECK(change(rows, {device, 512, 2, 4, 16, 2}) == accepted);
    CHECK(change(line, {device, 0, 2, 4, 32, 1}) == accepted);
    CHECK(change(line, {device, 0, 2, 1, 32, 1}) == accepted);
    CHECK(change(rows, {to, 512, 1, 4, 8, 2}) == refused);
    CHECK(change(rows, {to, 512, 1, 4, 16, 3}) == refused);
    CHECK(change(rows, {to, 1024, 1, 4, 16, 2}) == refused);
    CHECK(change(rows, line) == refused);
    CHECK(change(line, rows) == refused);
}

TEST_CASE_FIXTURE(Rules, "an update may not change whether a kernel is cooperative, and new parameters do not") {
    const sys::KernelNodeParams_v1 params{kernel("", ""), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr};
    const auto plain = make<sys::Graph>(cu().GraphCreate, 0), cooperative = make<sys::Graph>(cu().GraphCreate, 0);
    make<sys::GraphNode>(cu().GraphAddKernelNode, plain, nullptr, 0, &params);
    const auto node = make<sys::GraphNode>(cu().GraphAddKernelNode, cooperative, nullptr, 0, &params);
    sys::LaunchAttributeValue value{};
    value.cooperative = 1;
    OK(GraphKernelNodeSetAttribute(node, sys::launch_attribute_cooperative, &value));
    OK(GraphKernelNodeSetParams(node, &params));
    constexpr Outcome changed{sys::error_graph_exec_update_failure, sys::graph_exec_update_error_attributes_changed};
    CHECK(update(plain, cooperative) == changed);
    CHECK(update(cooperative, plain) == changed);
    CHECK(update(cooperative, cooperative) == accepted);
    OK(GraphDestroy(plain));
    OK(GraphDestroy(cooperative));
}

TEST_CASE_FIXTURE(Rules,
                  "managed memory is unified in a copy node only if every device shares it with the host" * simulator) {
    const auto graph = make<sys::Graph>(cu().GraphCreate, 0);
    const auto unified = copy_from(sys::memorytype_unified, managed),
               placed = copy_from(sys::memorytype_device, managed);
    sys::GraphNode node = nullptr;
    OK(GraphAddMemcpyNode(&node, graph, nullptr, 0, &unified, context));
    sim::set_device_attribute(1, sys::device_attribute_concurrent_managed_access, 0);
    GIVES(invalid_value, GraphAddMemcpyNode(&node, graph, nullptr, 0, &unified, context));
    OK(GraphAddMemcpyNode(&node, graph, nullptr, 0, &placed, context));
    sim::set_device_attribute(1, sys::device_attribute_concurrent_managed_access, 1);
    OK(GraphDestroy(graph));
}

TEST_CASE_FIXTURE(Rules, "a kernel that uses a reference cannot be in a graph") {
    const sys::Module module =
        load(kernel_text(".param .u64 out",
                         "mov.u32 %r4, 0; tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [table, {%r4}];"
                         "ld.param.u64 %d0, [out]; st.u32 [%d0], %r0;",
                         ".global .texref table;") +
             ".entry other() { ret; }");
    const auto table = make<sys::Texref>(cu().ModuleGetTexRef, module, "table");
    OK(TexRefSetFormat(table, sys::ad_format_signed_int32, 1));
    OK(TexRefSetAddress_v2(nullptr, table, device, 4096));
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_relaxed));
    CHECK(launch(function(module, "other")) == sys::success);
    CHECK(launch(function(module, "k"), to) == sys::error_stream_capture_unsupported);
    sys::Graph graph = nullptr;
    GIVES(stream_capture_invalidated, StreamEndCapture(stream, &graph));

    void* arguments[] = {&to};
    const sys::KernelNodeParams_v1 params{function(module, "k"), 1, 1, 1, 1, 1, 1, 0, arguments, nullptr};
    graph = make<sys::Graph>(cu().GraphCreate, 0);
    sys::GraphNode node = nullptr;
    GIVES(not_supported, GraphAddKernelNode(&node, graph, nullptr, 0, &params));
    OK(GraphDestroy(graph));
}
