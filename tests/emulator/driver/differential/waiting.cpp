// Which calls wait for the work that is ahead of them in their stream. The stream is held up, and a word of the answer
// is "early" if the call returned meanwhile, "waits" if it did not, or else its error.
#include "question.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <span>

namespace differential {
namespace {

using sys::Deviceptr;

/// Holds up a stream until it is released, or for as long as the rig's patience.
class Blockage {
public:
    Blockage(const Rig& rig, sys::Stream stream) : deadline_(std::chrono::steady_clock::now() + rig.patience) {
        MUST(LaunchHostFunc(stream, block, this));
    }
    Blockage(const Blockage&) = delete;
    Blockage& operator=(const Blockage&) = delete;
    ~Blockage() {
        release();
        cu().CtxSynchronize();
    }

    /// Returns whether the stream was still held up.
    bool release() {
        const std::lock_guard lock(mutex_);
        is_released_ = true;
        released_.notify_one();
        return !has_ended_;
    }

private:
    static void block(void* blockage) {
        auto& self = *static_cast<Blockage*>(blockage);
        std::unique_lock lock(self.mutex_);
        self.released_.wait_until(lock, self.deadline_, [&] { return self.is_released_; });
        self.has_ended_ = true;
    }

    std::chrono::steady_clock::time_point deadline_;
    std::mutex mutex_;
    std::condition_variable released_;
    bool is_released_ = false, has_ended_ = false;
};

// The first use of a function may set things up, and wait for that reason alone.
std::string timing(const Rig& rig, sys::Stream stream, const std::function<sys::Result()>& call, bool rehearse = true) {
    if (const sys::Result result = rehearse ? call() : sys::success)
        return std::to_string(result);
    MUST(CtxSynchronize());
    Blockage blockage(rig, stream);
    if (const sys::Result result = call())
        return std::to_string(result);
    return blockage.release() ? "early" : "waits";
}

/// The arguments of any copy or fill.
struct Transfer {
    Deviceptr to, from;
    std::size_t bytes;
    sys::Stream stream;
    sys::Context context;
    sys::Array array;
};

struct Function {
    const char* name;
    std::span<const Kind> sources, destinations;
    sys::Result (*call)(const Transfer& t);
};

template <class Copy>
Copy rows(const Transfer& t, sys::Memorytype from, sys::Memorytype to) {
    Copy copy{};
    copy.srcMemoryType = from;
    copy.dstMemoryType = to;
    copy.srcHost = pointer(copy.srcDevice = t.from);
    copy.dstHost = pointer(copy.dstDevice = t.to);
    copy.WidthInBytes = t.bytes / 4;
    copy.srcPitch = copy.dstPitch = t.bytes / 2;
    copy.Height = 2;
    if constexpr (requires { copy.Depth; }) {
        copy.Depth = 1;
        copy.srcHeight = copy.dstHeight = 2;
    }
    if constexpr (requires { copy.srcContext; })
        copy.srcContext = copy.dstContext = t.context;
    return copy;
}

template <class Copy, class... Stream>
sys::Result copy_rows(sys::Result (*function)(const Copy*, Stream...), const Transfer& t, sys::Memorytype from,
                      sys::Memorytype to) {
    const Copy copy = rows<Copy>(t, from, to);
    return function(&copy, static_cast<Stream>(t.stream)...);
}

constexpr auto as_host = sys::memorytype_host, as_device = sys::memorytype_device, unified = sys::memorytype_unified;
constexpr Kind unused[] = {Kind::device};
constexpr Kind main_kinds[] = {Kind::pageable, Kind::pinned, Kind::managed, Kind::device};

#define FUNCTION(name, sources, destinations, ...)                                                                     \
    Function {                                                                                                         \
        name, sources, destinations, [](const Transfer& t) { return __VA_ARGS__; }                                     \
    }

constexpr Function functions[] = {
    FUNCTION("cuMemcpy", all_kinds, all_kinds, cu().Memcpy(t.to, t.from, t.bytes)),
    FUNCTION("cuMemcpyHtoD", host_kinds, main_kinds, cu().MemcpyHtoD_v2(t.to, pointer(t.from), t.bytes)),
    FUNCTION("cuMemcpyDtoH", main_kinds, host_kinds, cu().MemcpyDtoH_v2(pointer(t.to), t.from, t.bytes)),
    FUNCTION("cuMemcpyDtoD", main_kinds, main_kinds, cu().MemcpyDtoD_v2(t.to, t.from, t.bytes)),
    FUNCTION("cuMemcpyPeer", main_kinds, main_kinds, cu().MemcpyPeer(t.to, t.context, t.from, t.context, t.bytes)),
    FUNCTION("cuMemcpy2D unified", main_kinds, main_kinds, copy_rows(cu().Memcpy2D_v2, t, unified, unified)),
    FUNCTION("cuMemcpy2D host to host", host_kinds, host_kinds, copy_rows(cu().Memcpy2D_v2, t, as_host, as_host)),
    FUNCTION("cuMemcpy2D device to device", main_kinds, main_kinds,
             copy_rows(cu().Memcpy2D_v2, t, as_device, as_device)),
    FUNCTION("cuMemcpy2DUnaligned", main_kinds, main_kinds, copy_rows(cu().Memcpy2DUnaligned_v2, t, unified, unified)),
    FUNCTION("cuMemcpy3D", main_kinds, main_kinds, copy_rows(cu().Memcpy3D_v2, t, unified, unified)),
    FUNCTION("cuMemcpy3DPeer", main_kinds, main_kinds, copy_rows(cu().Memcpy3DPeer, t, unified, unified)),
    FUNCTION("cuMemcpyHtoA", host_kinds, unused, cu().MemcpyHtoA_v2(t.array, 0, pointer(t.from), t.bytes)),
    FUNCTION("cuMemcpyAtoH", unused, host_kinds, cu().MemcpyAtoH_v2(pointer(t.to), t.array, 0, t.bytes)),
    FUNCTION("cuMemcpyDtoA", main_kinds, unused, cu().MemcpyDtoA_v2(t.array, 0, t.from, t.bytes)),
    FUNCTION("cuMemcpyAtoD", unused, main_kinds, cu().MemcpyAtoD_v2(t.to, t.array, 0, t.bytes)),
    FUNCTION("cuMemcpyAtoA", unused, unused, cu().MemcpyAtoA_v2(t.array, 0, t.array, t.bytes, t.bytes)),

    FUNCTION("cuMemcpyAsync", all_kinds, all_kinds, cu().MemcpyAsync(t.to, t.from, t.bytes, t.stream)),
    FUNCTION("cuMemcpyHtoDAsync", host_kinds, main_kinds,
             cu().MemcpyHtoDAsync_v2(t.to, pointer(t.from), t.bytes, t.stream)),
    FUNCTION("cuMemcpyDtoHAsync", main_kinds, host_kinds,
             cu().MemcpyDtoHAsync_v2(pointer(t.to), t.from, t.bytes, t.stream)),
    FUNCTION("cuMemcpyDtoDAsync", main_kinds, main_kinds, cu().MemcpyDtoDAsync_v2(t.to, t.from, t.bytes, t.stream)),
    FUNCTION("cuMemcpyPeerAsync", main_kinds, main_kinds,
             cu().MemcpyPeerAsync(t.to, t.context, t.from, t.context, t.bytes, t.stream)),
    FUNCTION("cuMemcpy2DAsync", main_kinds, main_kinds, copy_rows(cu().Memcpy2DAsync_v2, t, unified, unified)),
    FUNCTION("cuMemcpy3DAsync", main_kinds, main_kinds, copy_rows(cu().Memcpy3DAsync_v2, t, unified, unified)),
    FUNCTION("cuMemcpy3DPeerAsync", main_kinds, main_kinds, copy_rows(cu().Memcpy3DPeerAsync, t, unified, unified)),
    FUNCTION("cuMemcpyHtoAAsync", host_kinds, unused,
             cu().MemcpyHtoAAsync_v2(t.array, 0, pointer(t.from), t.bytes, t.stream)),
    FUNCTION("cuMemcpyAtoHAsync", unused, host_kinds,
             cu().MemcpyAtoHAsync_v2(pointer(t.to), t.array, 0, t.bytes, t.stream)),

    FUNCTION("cuMemsetD8", unused, all_kinds, cu().MemsetD8_v2(t.to, 1, t.bytes)),
    FUNCTION("cuMemsetD16", unused, all_kinds, cu().MemsetD16_v2(t.to, 1, t.bytes / 2)),
    FUNCTION("cuMemsetD32", unused, all_kinds, cu().MemsetD32_v2(t.to, 1, t.bytes / 4)),
    FUNCTION("cuMemsetD2D8", unused, all_kinds, cu().MemsetD2D8_v2(t.to, t.bytes / 2, 1, 4, 2)),
    FUNCTION("cuMemsetD2D16", unused, all_kinds, cu().MemsetD2D16_v2(t.to, t.bytes / 2, 1, 4, 2)),
    FUNCTION("cuMemsetD2D32", unused, all_kinds, cu().MemsetD2D32_v2(t.to, t.bytes / 2, 1, 4, 2)),
    FUNCTION("cuMemsetD8Async", unused, all_kinds, cu().MemsetD8Async(t.to, 1, t.bytes, t.stream)),
    FUNCTION("cuMemsetD16Async", unused, all_kinds, cu().MemsetD16Async(t.to, 1, t.bytes / 2, t.stream)),
    FUNCTION("cuMemsetD32Async", unused, all_kinds, cu().MemsetD32Async(t.to, 1, t.bytes / 4, t.stream)),
    FUNCTION("cuMemsetD2D8Async", unused, all_kinds, cu().MemsetD2D8Async(t.to, t.bytes / 2, 1, 4, 2, t.stream)),
    FUNCTION("cuMemsetD2D16Async", unused, all_kinds, cu().MemsetD2D16Async(t.to, t.bytes / 2, 1, 4, 2, t.stream)),
    FUNCTION("cuMemsetD2D32Async", unused, all_kinds, cu().MemsetD2D32Async(t.to, t.bytes / 2, 1, 4, 2, t.stream)),
};

/// Where SYNC_MEMOPS is set.
enum class Sync { nowhere, source, destination, context };

struct Variant {
    const char* name;
    std::size_t bytes;
    Sync sync;
    std::vector<std::string_view> functions; ///< All, if it is empty.
};

const Variant variants[] = {
    {"", 1024, Sync::nowhere, {}},
    {" of 1 MiB", 1 << 20, Sync::nowhere, {"cuMemcpyHtoD", "cuMemcpyHtoDAsync"}},
    {" with SYNC_MEMOPS on the source", 1024, Sync::source, {"cuMemcpyDtoD", "cuMemcpyDtoA", "cuMemcpyDtoDAsync"}},
    {" with SYNC_MEMOPS on the destination",
     1024,
     Sync::destination,
     {"cuMemcpyHtoD", "cuMemcpyPeer", "cuMemcpy3D", "cuMemcpyDtoDAsync", "cuMemsetD8", "cuMemsetD2D32",
      "cuMemsetD8Async"}},
    {" with SYNC_MEMOPS on the context",
     1024,
     Sync::context,
     {"cuMemcpyHtoD", "cuMemcpyAtoA", "cuMemcpyDtoDAsync", "cuMemsetD8", "cuMemsetD8Async"}},
};

Deviceptr allocate(Rig& rig, Kind kind, std::size_t bytes, unsigned sync_memops) {
    const Deviceptr start = rig.allocate(kind, bytes);
    if (sync_memops) // Not every kind takes it.
        cu().PointerSetAttribute(&sync_memops, sys::pointer_attribute_sync_memops, start);
    return start;
}

// One word for each kind of destination.
std::string timings(Rig& rig, const Function& function, const Variant& variant, Kind source) {
    const bool takes_stream = std::string_view(function.name).ends_with("Async");
    Transfer transfer{.from = allocate(rig, source, variant.bytes, variant.sync == Sync::source),
                      .bytes = variant.bytes,
                      .stream = takes_stream ? rig.stream : nullptr,
                      .context = rig.context,
                      .array = Rig::new_array(2048)};
    MUST(CtxSetFlags(variant.sync == Sync::context ? sys::ctx_sync_memops : sys::ctx_sched_auto));
    Answer answer;
    for (const Kind destination : function.destinations) {
        transfer.to = allocate(rig, destination, variant.bytes, variant.sync == Sync::destination);
        const std::string word = timing(rig, transfer.stream, [&] { return function.call(transfer); });
        answer << (function.destinations.size() > 1 ? name_of(destination) + "=" + word : word);
    }
    MUST(CtxSetFlags(0));
    return answer;
}

/// For a call that cannot be repeated: whether it waits for a stream that it was not given.
template <class... Parameters>
std::string beside_work(Rig& rig, sys::Result (*function)(Parameters...), std::type_identity_t<Parameters>... given) {
    return timing(
        rig, rig.stream, [&] { return function(given...); }, false);
}

#define BESIDE_WORK(name, function, ...)                                                                               \
    Question {                                                                                                         \
        name " beside a busy stream", [](Rig& rig) { return beside_work(rig, cu().function, __VA_ARGS__); }            \
    }

std::string blocking_stream_beside_legacy(Rig& rig) {
    const sys::Stream blocking = Rig::new_stream(sys::stream_default);
    const std::string query = timing(rig, nullptr, [&] { return cu().StreamQuery(blocking); });
    return Answer() << query << timing(rig, nullptr, [&] { return cu().StreamSynchronize(blocking); })
                    << timing(rig, blocking, [&] { return cu().StreamSynchronize(nullptr); });
}

} // namespace

Questions waiting_questions() {
    Questions questions{
        {"query and wait for an idle blocking stream while the legacy one is busy, and the reverse",
         blocking_stream_beside_legacy},
        BESIDE_WORK("cuMemFree", MemFree_v2, rig.allocate(Kind::device)),
        BESIDE_WORK("cuMemFree of managed memory", MemFree_v2, rig.allocate(Kind::managed)),
        BESIDE_WORK("cuMemFree of pooled memory", MemFree_v2, rig.allocate(Kind::pooled)),
        BESIDE_WORK("cuMemFreeHost", MemFreeHost, pointer(rig.allocate(Kind::pinned))),
        BESIDE_WORK("cuMemHostUnregister", MemHostUnregister, pointer(rig.allocate(Kind::registered))),
        BESIDE_WORK("cuMemUnmap", MemUnmap, rig.allocate(Kind::mapped), granule),
        BESIDE_WORK("cuArrayDestroy", ArrayDestroy, Rig::new_array(16)),
        BESIDE_WORK("cuModuleUnload", ModuleUnload, Rig::new_module()),
        BESIDE_WORK("cuCtxSetLimit", CtxSetLimit, sys::limit_stack_size, 2048),
    };
    for (const Variant& variant : variants)
        for (const Function& function : functions) {
            if (!variant.functions.empty() && std::ranges::count(variant.functions, function.name) == 0)
                continue;
            for (const Kind source : function.sources)
                questions.push_back(
                    {function.name + (function.sources.size() > 1 ? " from " + name_of(source) : "") + variant.name,
                     [&, source](Rig& rig) { return timings(rig, function, variant, source); }});
        }
    return questions;
}

} // namespace differential
