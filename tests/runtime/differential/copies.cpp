// Copies and fills: their codes, and the bytes that arrive.
#include "kernels.hpp"
#include "trials.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace differential {
namespace {

constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost, across = cudaMemcpyDeviceToDevice;

cudaPitchedPtr box() {
    return {device_memory(), pitch, 64, 4};
}

cudaMemcpy3DPeerParms* peer_copy() {
    const cudaMemcpy3DParms copy = copy_3d();
    return kept<cudaMemcpy3DPeerParms>({.srcPtr = copy.srcPtr, .dstPtr = copy.dstPtr, .extent = copy.extent});
}

cudaMemcpyAttributes* in_stream_order() {
    return kept<cudaMemcpyAttributes>({cudaMemcpySrcAccessOrderStream});
}

cudaMemcpy3DBatchOp* batched_copy() {
    const auto operand = [](void* address) { return cudaMemcpy3DOperand{cudaMemcpyOperandTypePointer, {{address}}}; };
    return kept<cudaMemcpy3DBatchOp>(
        {operand(other_device_memory()), operand(device_memory()), {64, 4, 2}, cudaMemcpySrcAccessOrderStream});
}

/// Pageable bytes that count up and wrap at a prime.
char* pattern() {
    char* const bytes = new_pages();
    for (std::size_t index = 0; index < memory_bytes; ++index)
        bytes[index] = static_cast<char>(1 + index % 251);
    return bytes;
}

/// The code of a failure, or else a hash of the bytes.
std::string outcome(cudaError_t code, const char* bytes, std::size_t size) {
    const auto mix = [](long long hash, char byte) { return (hash * 31 + (byte & 0xFF)) % 1'000'003; };
    return code != cudaSuccess ? std::to_string(code)
                               : '#' + std::to_string(std::accumulate(bytes, bytes + size, 0LL, mix));
}

/// Each of these runs a copy or a fill into zeros, and gives its outcome.
template <class Write>
void write_memory(Answer& answer, Write write) {
    must(cudaMemset(device_memory(), 0, memory_bytes));
    const cudaError_t code = write();
    char* const found = new_pages();
    must(cudaMemcpy(found, device_memory(), memory_bytes, down));
    answer << outcome(code, found, memory_bytes);
}

template <class Write>
void write_array(Answer& answer, Write write) {
    char* const found = new_pages();
    must(cudaMemcpy2DToArray(array(), 0, 0, found, 128, 128, 8, up));
    const cudaError_t code = write();
    must(cudaMemcpy2DFromArray(found, 128, array(), 0, 0, 128, 8, down));
    answer << outcome(code, found, 1024);
}

cudaArray_t patterned_array(cudaExtent extent = {32, 8, 0}) {
    const cudaArray_t made = new_array(word_texel, extent);
    const cudaMemcpy3DParms copy{.srcPtr = {pattern(), extent.width * 4, 0, extent.height},
                                 .dstArray = made,
                                 .extent = {extent.width, extent.height, std::max<std::size_t>(extent.depth, 1)},
                                 .kind = up};
    must(cudaMemcpy3D(&copy));
    return made;
}

void ask_for_consecutive_array_bytes(Answer& answer) {
    // Within a row, across rows, to the very end, past it, and not of whole texels.
    for (const auto& place : std::initializer_list<std::array<std::size_t, 3>>{
             {8, 1, 16}, {8, 1, 500}, {0, 0, 1024}, {4, 0, 1024}, {128, 0, 4}, {0, 8, 4}, {2, 0, 4}, {0, 0, 6}}) {
        const std::size_t x = place[0], y = place[1], bytes = place[2];
        write_array(answer, [&] { return cudaMemcpyToArray(array(), x, y, pattern(), bytes, up); });
        write_memory(answer,
                     [&] { return cudaMemcpyFromArray(device_memory(), patterned_array(), x, y, bytes, across); });
    }
}

void ask_for_3d_copies(Answer& answer) {
    const auto copy = [&](void (*change)(cudaMemcpy3DParms&)) {
        cudaMemcpy3DParms parameters = copy_3d();
        parameters.srcPtr = {pattern(), 100, 100, 6};
        parameters.kind = up;
        change(parameters);
        write_memory(answer, [&] { return cudaMemcpy3D(&parameters); });
    };
    using Copy = cudaMemcpy3DParms;
    copy([](Copy& c) { c.srcPos = {3, 1, 2}, c.dstPos = {5, 0, 1}; });
    copy([](Copy& c) { c.kind = cudaMemcpyDefault; });
    copy([](Copy& c) { c.srcPtr.pitch = 63; });
    copy([](Copy& c) { c.srcPtr.pitch = 0, c.extent = {64, 1, 1}; });
    copy([](Copy& c) { c.srcPtr.pitch = 8, c.extent = {64, 1, 1}; });
    copy([](Copy& c) { c.srcPos.x = 50; });
    copy([](Copy& c) { c.srcPtr.ysize = 3; });
    copy([](Copy& c) { c.srcPtr.ysize = 0; });
    copy([](Copy& c) { c.srcPtr.ysize = 0, c.extent.depth = 1; });
    copy([](Copy& c) { c.extent.depth = 0; });
    copy([](Copy& c) { c = {}; });
    copy([](Copy& c) { c.srcArray = array(); });
    copy([](Copy& c) { c.srcPtr = {}; });
    copy([](Copy& c) { c.kind = static_cast<cudaMemcpyKind>(7); });
    // An array makes the extent and its own position count in texels.
    static constexpr auto from_array = [](Copy& c) {
        c.srcPtr = {}, c.srcArray = patterned_array({16, 8, 4}), c.kind = across;
        c.srcPos = {3, 1, 2}, c.dstPos = {8, 0, 1}, c.extent = {5, 4, 2};
    };
    copy(from_array);
    copy([](Copy& c) { from_array(c), c.kind = up; });
    copy([](Copy& c) { from_array(c), c.extent.width = 14; });
    copy([](Copy& c) { from_array(c), c.dstPtr.pitch = 16; });
    const Copy to_array{.srcPos = {3, 1},
                        .srcPtr = {pattern(), 100},
                        .dstArray = array(),
                        .dstPos = {2, 3},
                        .extent = {5, 4, 1},
                        .kind = up};
    write_array(answer, [&] { return cudaMemcpy3D(&to_array); });
}

void ask_for_fills(Answer& answer) {
    write_memory(answer, [] { return cudaMemset(device_memory() + 1, 0x1234, 7); });
    write_memory(answer, [] { return cudaMemset2D(device_memory(), 8, 1, 16, 1); });
    write_memory(answer, [] { return cudaMemset2D(device_memory(), 8, 1, 16, 2); });
    write_memory(answer, [] { return cudaMemset2D(device_memory() + 1, 13, 1, 7, 3); });
    for (const cudaExtent extent :
         {cudaExtent{64, 4, 2}, {10, 3, 3}, {pitch, 4, 2}, {10, 5, 1}, {10, 5, 2}, {600, 1, 1}})
        write_memory(answer, [&] { return cudaMemset3D(box(), 1, extent); });
    for (const cudaExtent extent : {cudaExtent{10, 3, 2}, {10, 3, 1}, {10, 1, 2}, {10, 1, 1}})
        write_memory(answer, [&] { return cudaMemset3D({device_memory(), pitch, 0, 0}, 1, extent); });
    answer << cudaMemset(pageable_memory(), 0, 4) << cudaMemset(pinned_memory(), 0, 4)
           << cudaMemset(managed_memory(), 0, 4);
}

/// For each direction that could be claimed, a copy between each two kinds of memory. A pageable side that is called
/// the device's, and a device's that is called the host's, are mistakes that the driver may or may not notice.
void ask_for_directions(Answer& answer, cudaMemcpyKind kind) {
    for (char* const from : {pageable_memory(), pinned_memory(), managed_memory(), device_memory()})
        for (char* const to : {pageable_memory(), pinned_memory(), managed_memory(), device_memory()})
            answer << cudaMemcpy(to, from + 256, 16, kind);
}

/// Large enough to be staged.
void ask_for_large_copies(Answer& answer) {
    constexpr std::size_t bytes = 24 << 20, row = 1 << 20;
    std::vector<int> sent(bytes / sizeof(int)), received(sent.size());
    char* const device = new_device_memory(bytes);
    for (int round = 0; round < 2; ++round) {
        std::iota(sent.begin(), sent.end(), round);
        // Each copy must come after the work before it, and before the work after it.
        answer << cudaMemsetAsync(device, 0, bytes, stream())
               << cudaMemcpyAsync(device, sent.data(), bytes, up, stream());
        launch_store(1, 1, 0, stream(), device, sent[0] = -1);
        answer << cudaMemcpyAsync(received.data(), device, bytes, cudaMemcpyDefault, stream()) << (received == sent);
    }
    const cudaStream_t blocking = make(cudaStreamCreate);
    launch_store(1, 1, 0, blocking, device, sent[0] = -2);
    answer << cudaMemcpy2D(received.data(), row, device, row, row, bytes / row, down) << (received == sent);
    answer << cudaMemcpy(device + 4096, sent.data(), bytes, up) << cudaMemcpy(nullptr, sent.data(), bytes, up)
           << cudaMemcpy(received.data(), device, bytes, up);

    cudaGraph_t captured = nullptr;
    answer << cudaMemcpyAsync(device, sent.data(), bytes, up, capturing_stream())
           << cudaStreamEndCapture(stream(), &captured) << node_count(captured) << cudaFree(device);
}

} // namespace

void add_copy_questions(Questions& questions) {
    ASK(cudaMemcpy, device_memory(), pinned_memory(), 64, up);
    ASK_ABOUT("down", cudaMemcpy, pageable_memory(), device_memory(), 64, down);
    ASK_ABOUT("by default", cudaMemcpy, device_memory(), other_device_memory(), 64, cudaMemcpyDefault);
    ASK_ABOUT("within the host", cudaMemcpy, pageable_memory(), pageable_memory() + 64, Count{64},
              cudaMemcpyHostToHost);
    ASK(cudaMemcpyAsync, device_memory(), pinned_memory(), 64, up, stream());
    ASK_ABOUT("within the host", cudaMemcpyAsync, pinned_memory(), pinned_memory() + 64, Count{64},
              cudaMemcpyHostToHost, stream());
    ASK(cudaMemcpyPeer, device_memory(), 0, other_device_memory(), 0, 64);
    ASK(cudaMemcpyPeerAsync, device_memory(), 0, other_device_memory(), 0, 64, stream());
    ASK(cudaMemcpyToSymbol, device_variable, pinned_memory(), 8, 4, up);
    ASK(cudaMemcpyToSymbolAsync, constant_variable, pinned_memory(), 8, 4, up, stream());
    ASK(cudaMemcpyFromSymbol, pageable_memory(), constant_variable, 8, 4, down);
    ASK(cudaMemcpyFromSymbolAsync, pinned_memory(), device_variable, 8, 4, down, stream());
    ASK(cudaMemcpy2D, device_memory(), pitch, pinned_memory(), 64, 64, 4, up);
    ASK(cudaMemcpy2DAsync, device_memory(), pitch, other_device_memory(), 64, 64, 4, across, stream());
    ASK(cudaMemcpy2DToArray, array(), 4, 1, pinned_memory(), 64, 64, 4, up);
    ASK(cudaMemcpy2DToArrayAsync, array(), 4, 1, device_memory(), 64, 64, 4, across, stream());
    ASK(cudaMemcpy2DFromArray, pageable_memory(), 64, array(), 4, 1, 64, 4, down);
    ASK(cudaMemcpy2DFromArrayAsync, device_memory(), 64, array(), 4, 1, 64, 4, cudaMemcpyDefault, stream());
    ASK(cudaMemcpy2DArrayToArray, array(), 4, 1, other_array(), 8, 2, 64, 4, across);
    ASK(cudaMemcpyToArray, array(), 4, 1, pinned_memory(), 64, up);
    ASK(cudaMemcpyToArrayAsync, array(), 4, 1, pinned_memory(), 400, up, stream());
    ASK(cudaMemcpyFromArray, pageable_memory(), array(), 4, 1, 64, down);
    ASK(cudaMemcpyFromArrayAsync, device_memory(), array(), 4, 1, 400, across, stream());
    ASK(cudaMemcpyArrayToArray, array(), 4, 1, other_array(), 8, 2, 64, across);
    ASK(cudaMemcpy3D, kept(copy_3d()));
    ASK(cudaMemcpy3DAsync, kept(copy_3d()), stream());
    ASK(cudaMemcpy3DPeer, peer_copy());
    ASK(cudaMemcpy3DPeerAsync, peer_copy(), stream());
#if CUDART_VERSION < 13000
    ASK_ABOUT("with an index", cudaMemcpyBatchAsync, kept<void*>(device_memory()), kept<void*>(pinned_memory()),
              kept<std::size_t>(64), Count{1}, in_stream_order(), unread, Count{1}, unread, stream());
    ASK_ABOUT("with an index", cudaMemcpy3DBatchAsync, Count{1}, batched_copy(), unread, 0, stream());
#else
    ASK(cudaMemcpyBatchAsync, kept<void*>(device_memory()), kept<const void*>(pinned_memory()), kept<std::size_t>(64),
        Count{1}, in_stream_order(), unread, Count{1}, stream());
    ASK(cudaMemcpy3DBatchAsync, Count{1}, batched_copy(), 0, stream());
#endif
#if CUDART_VERSION >= 13020
    ASK(cudaMemcpyWithAttributesAsync, device_memory(), pinned_memory(), 64, in_stream_order(), stream());
    ASK(cudaMemcpy3DWithAttributesAsync, batched_copy(), 0, stream());
#endif
    ASK(cudaMemset, device_memory(), 0, 64);
    ASK(cudaMemsetAsync, device_memory(), 0, 64, stream());
    ASK(cudaMemset2D, device_memory(), pitch, 0, 64, 4);
    ASK(cudaMemset2DAsync, device_memory(), pitch, 0, 64, 4, stream());
    ASK(cudaMemset3D, box(), 0, cudaExtent{64, 4, 2});
    ASK(cudaMemset3DAsync, box(), 0, cudaExtent{64, 3, 2}, stream());

    for (const cudaMemcpyKind kind : {cudaMemcpyHostToHost, up, down, across, cudaMemcpyDefault}) {
        const std::string direction = " in direction " + std::to_string(kind);
        questions.add("each kind of memory" + direction, [=](Answer& answer) { ask_for_directions(answer, kind); });
        questions.add("variables and arrays" + direction, [=](Answer& answer) {
            answer << cudaMemcpyToSymbol(device_variable, pinned_memory() + 4096, 4, 8, kind)
                   << cudaMemcpyFromSymbol(pinned_memory() + 4096, device_variable, 4, 8, kind)
                   << cudaMemcpy2DToArray(array(), 0, 0, pinned_memory(), 64, 64, 2, kind)
                   << cudaMemcpy2DFromArray(pinned_memory() + 8192, 64, array(), 0, 0, 64, 2, kind)
                   << cudaMemcpy2DArrayToArray(array(), 0, 0, other_array(), 0, 0, 64, 2, kind)
                   << cudaMemcpyToArray(array(), 0, 0, pinned_memory(), 64, kind)
                   << cudaMemcpyArrayToArray(array(), 0, 0, other_array(), 0, 0, 64, kind);
        });
    }
    questions.add("the bytes of copies in two dimensions", [](Answer& answer) {
        write_memory(answer, [] { return cudaMemcpy2D(device_memory() + 1, 13, pattern() + 2, 11, 7, 5, up); });
        write_memory(answer, [] { return cudaMemcpy2D(device_memory(), 8, pattern(), 8, 16, 1, up); });
        write_memory(answer, [] { return cudaMemcpy2D(device_memory(), 0, pattern(), 0, 16, 1, up); });
        write_array(answer, [] { return cudaMemcpy2DToArray(array(), 8, 2, pattern(), 50, 40, 3, up); });
        write_array(answer, [] { return cudaMemcpy2DToArray(array(), 0, 0, pattern(), 8, 16, 1, up); });
        write_array(answer, [] { return cudaMemcpy2DToArray(array(), 0, 0, pattern(), 0, 16, 1, up); });
        write_array(answer,
                    [] { return cudaMemcpy2DArrayToArray(array(), 4, 1, patterned_array(), 8, 2, 64, 4, across); });
    });
    questions.add("the bytes of copies along arrays", ask_for_consecutive_array_bytes);
    questions.add("the bytes of a copy along two arrays", [](Answer& answer) {
        write_array(answer, [] {
            return cudaMemcpyArrayToArray(array(), 4, 1, patterned_array({20, 10, 0}), 8, 2, 400, across);
        });
    });
    questions.add("the bytes of copies in three dimensions", ask_for_3d_copies);
    questions.add("the bytes of a copy of compressed blocks", [](Answer& answer) {
        const cudaArray_t blocks = new_array({8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1}, {32, 32, 0});
        must(cudaMemcpy2DToArray(blocks, 0, 0, pattern(), 64, 64, 8, up));
        const cudaMemcpy3DParms copy{blocks, {8, 4}, {}, nullptr, {4, 8}, {device_memory(), pitch}, {8, 12, 1}, across};
        write_memory(answer, [&] { return cudaMemcpy3D(&copy); });
    });
    questions.add("the bytes of fills", ask_for_fills);
    questions.add("large pageable copies", ask_for_large_copies);
}

} // namespace differential
