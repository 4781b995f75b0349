#include "api/copy/pinned_slab.hpp"

#include "support/host/host.hpp"

namespace latecu::detail {
namespace {

/// Faults pages in. Left to the driver, on one thread, that is most of the cost of pinning them.
class FirstTouch final : public WorkerPool::Tasks {
public:
    static constexpr std::size_t task_bytes = std::size_t{2} << 20; // a huge page

    explicit FirstTouch(std::byte* pages) : pages_(pages) {}

    void run(std::size_t task, std::size_t /*worker*/) noexcept override {
        constexpr std::size_t small_page = 4096;
        for (std::size_t offset = 0; offset < task_bytes; offset += small_page)
            pages_[task * task_bytes + offset] = {};
    }

private:
    std::byte* pages_;
};

} // namespace

Retained<PinnedSlab> PinnedSlab::make(ContextRef home, std::size_t bytes, WorkerPool& workers) {
    const ContextGuard guard(home);
    auto slab = make_resource<PinnedSlab>(Access::anchor(home), bytes);
    if (slab->pages_ == nullptr)
        return {};
    FirstTouch touch(slab->pages_);
    WorkerPool::Job(workers, touch, workers.size()).submit(bytes / FirstTouch::task_bytes);
    slab->registered_ =
        try_call<&Driver::MemHostRegister_v2>(slab->pages_, bytes, sys::memhostregister_portable) == sys::success;
    return slab->registered_ ? slab : Retained<PinnedSlab>();
}

PinnedSlab::PinnedSlab(const Anchor& home, std::size_t bytes) noexcept
    : Resource(home), pages_(host::allocate_pages(bytes)), size_(bytes) {
    held_bytes = bytes;
}

PinnedSlab::~PinnedSlab() {
    if (pages_ != nullptr && !forked())
        host::free_pages(pages_, size_);
}

void PinnedSlab::destroy() noexcept {
    if (!registered_)
        return;
    // A reset of the device by other code has unpinned the pages already.
    const sys::Result result = try_call<&Driver::MemHostUnregister>(pages_);
    if (result != sys::success && result != sys::error_host_memory_not_registered)
        report(result, name_of<&Driver::MemHostUnregister>());
}

} // namespace latecu::detail
