// Importing another API's semaphores, and signalling or awaiting them on a stream.
#include <latecu/external_semaphore.hpp>

#include "api/memory/os_handle.hpp"
#include "api/stream/pending_work.hpp"

namespace latecu {

using namespace detail;

namespace {

/// The driver requires that a semaphore's signals and waits be done before it is destroyed.
using SemaphoreResource = OwnedUntilIdle<&Driver::DestroyExternalSemaphore>;

Retained<SemaphoreResource> make_semaphore(ContextRef context, OsHandle handle, Feature kind) {
    const ContextGuard guard(context);
    context.device().require(kind);
    if (!handle)
        refuse_empty("OsHandle");
    const bool timeline = kind == Feature::timeline_semaphores;
    auto semaphore = make_resource<SemaphoreResource>(Access::anchor(context));
    if (const sys::Result result = import_semaphore(semaphore->handle, std::move(handle), timeline);
        result != sys::success)
        fail(result, name_of<&Driver::ImportExternalSemaphore>(),
             text("The handle must be an opaque one, for a {} semaphore on the GPU whose deviceUUID is {}.",
                  timeline ? "timeline" : "binary", to_string(context.device().uuid())));
    return semaphore;
}

template <auto entry, class Parameters, class Semaphore>
void submit(const Semaphore& semaphore, StreamRef stream, std::uint64_t value) {
    require_usable(semaphore);
    const ContextGuard guard(stream);
    const Anchor& anchor = Access::anchor(semaphore);
    if (anchor.context != Access::anchor(stream).context)
        refuse("semaphore", "it and the stream belong to different contexts", sys::error_invalid_handle);
    if (this_thread.capture != nullptr)
        this_thread.capture->keep_alive(Retained<>::retain(anchor.resource));

    const sys::ExternalSemaphore native = semaphore.native();
    Parameters parameters{};
    parameters.params.fence.value = value;
    call<entry>(&native, &parameters, 1U, stream.native());
    if (anchor.resource != nullptr)
        anchor.resource->note_use(stream);
}

} // namespace

BinarySemaphore::BinarySemaphore(ContextRef context, OsHandle handle) {
    adopt(*this, make_semaphore(context, std::move(handle), Feature::external_semaphores));
}

BinarySemaphoreRef BinarySemaphoreRef::from_native(ContextRef context, sys::ExternalSemaphore semaphore) {
    return borrow<BinarySemaphoreRef>(semaphore, context);
}

void BinarySemaphoreBase::signal(StreamRef stream) const {
    submit<&Driver::SignalExternalSemaphoresAsync, sys::ExternalSemaphoreSignalParams>(*this, stream, 0);
}

void BinarySemaphoreBase::wait(StreamRef stream) const {
    submit<&Driver::WaitExternalSemaphoresAsync, sys::ExternalSemaphoreWaitParams>(*this, stream, 0);
}

TimelineSemaphore::TimelineSemaphore(ContextRef context, OsHandle handle) {
    adopt(*this, make_semaphore(context, std::move(handle), Feature::timeline_semaphores));
}

TimelineSemaphoreRef TimelineSemaphoreRef::from_native(ContextRef context, sys::ExternalSemaphore semaphore) {
    return borrow<TimelineSemaphoreRef>(semaphore, context);
}

void TimelineSemaphoreBase::signal(StreamRef stream, std::uint64_t value) const {
    submit<&Driver::SignalExternalSemaphoresAsync, sys::ExternalSemaphoreSignalParams>(*this, stream, value);
}

void TimelineSemaphoreBase::wait(StreamRef stream, std::uint64_t value) const {
    submit<&Driver::WaitExternalSemaphoresAsync, sys::ExternalSemaphoreWaitParams>(*this, stream, value);
}

} // namespace latecu
