// Lets a thread make the calls that a stream capture would otherwise forbid.
//
// While any thread captures a stream in the global mode, as the CUDA runtime and PyTorch do by default, the driver
// refuses allocations, frees and waits on every other thread too, and invalidates that capture. A thread in the
// relaxed mode is exempt, as long as it neither uses the captured streams nor synchronizes the whole context.
#pragma once

#include "loader/core/table.hpp"

#include <type_traits>

namespace latecu::detail {

/// Puts the calling thread in the relaxed capture mode until the end of the scope.
class [[nodiscard]] RelaxedCaptureMode {
public:
    RelaxedCaptureMode() noexcept : exchanged_(exchange()) {}
    RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
    RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;

    ~RelaxedCaptureMode() {
        // A thread that was relaxed already needs no second call.
        if (exchanged_ && mode_ != sys::stream_capture_mode_relaxed)
            exchange();
    }

private:
    /// It fails only where the calls that follow fail too, and they report it.
    bool exchange() noexcept { return table.ThreadExchangeStreamCaptureMode(&mode_) == sys::success; }

    sys::StreamCaptureMode mode_ = sys::stream_capture_mode_relaxed;
    bool exchanged_;
};

template <auto entry>
struct EntryTag {};

template <auto entry, auto... listed>
inline constexpr bool is_among_entries = (std::is_same_v<EntryTag<entry>, EntryTag<listed>> || ...);

/// The functions that a capture forbids unless the thread is relaxed, which try_call() therefore sees to. Destructors
/// run relaxed as a whole, so their functions are not listed. Neither are the queries of streams and events, which are
/// too frequent to pay for it.
template <auto entry>
inline constexpr bool needs_relaxed_mode = is_among_entries<
    entry, &Driver::StreamSynchronize, &Driver::EventSynchronize, &Driver::MemAlloc_v2, &Driver::MemAllocPitch_v2,
    &Driver::MemAllocManaged, &Driver::MemAllocHost_v2, &Driver::MemHostAlloc, &Driver::MemHostRegister_v2,
    &Driver::MemAllocFromPoolAsync, &Driver::MemPoolCreate, &Driver::MemPoolGetAttribute, &Driver::MemPoolSetAttribute,
    &Driver::MemPoolSetAccess, &Driver::MemPoolTrimTo, &Driver::ArrayCreate_v2, &Driver::Array3DCreate_v2,
    &Driver::MipmappedArrayCreate, &Driver::TexObjectCreate, &Driver::SurfObjectCreate, &Driver::MemAdvise,
    &Driver::MemAdvise_v2, &Driver::StreamAttachMemAsync, &Driver::GraphInstantiateWithFlags, &Driver::CtxSetLimit>;

} // namespace latecu::detail
