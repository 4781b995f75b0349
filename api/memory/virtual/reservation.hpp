// Reserved addresses and the mappings in them: what an AddressRange and a DeviceVector both are.
#pragma once

#include "api/context/context_wait.hpp"
#include "api/core/owned.hpp"
#include "api/stream/remembered_stream.hpp"

#include <latecu/stream.hpp>
#include <latecu/virtual_memory.hpp>

#include <map>
#include <mutex>

namespace latecu::detail {

/// Rounds up. Throws if there are no bytes, or too many.
std::size_t whole_pages(std::size_t bytes, std::size_t page, const char* operation);

/// Offsets and sizes are in bytes. Every member needs the context to be current, and is safe from any thread.
class Reservation : public Resource {
public:
    /// If `stream` holds something, its work alone is awaited before memory goes; otherwise the whole context's.
    Reservation(ContextRef context, StreamRef stream);

    void reserve(std::size_t bytes, const AddressRangeOptions& options);
    std::size_t size() const noexcept { return size_; }
    std::size_t page() const noexcept { return page_; }
    StreamRef stream() const noexcept { return stream_.get(); }

    void map(std::size_t offset, PhysicalMemoryRef memory, MemoryAccess access);
    void unmap(std::size_t offset, std::size_t bytes);
    void set_access(std::size_t offset, std::size_t bytes, Device device, MemoryAccess access);
    MemoryAccess access(std::size_t offset, Device device) const;

    /// Throws unless every byte of the stretch is mapped.
    void require_mapped(std::size_t offset, std::size_t bytes, const char* operation) const;

    /// Where the first mapping at or after `offset` starts, or else where the last one ends.
    std::size_t next_boundary(std::size_t offset) const;

    void disown() noexcept override { handle = 0; }
    void wait_until_idle() override;
    Cost cost() const noexcept override { return Cost::blocking; }

    sys::Deviceptr handle = 0;

protected:
    /// Unmaps from `offset` on, without waiting: for memory that no work has seen yet.
    void discard_from(std::size_t offset) noexcept;

private:
    using Mappings = std::map<std::size_t, std::size_t>; ///< Where each starts and ends.

    void require_inside(std::size_t offset, std::size_t bytes, const char* operation) const;
    void require_whole_mappings(std::size_t offset, std::size_t bytes, const char* operation) const;
    std::size_t first_gap(std::size_t offset) const;
    void grant(std::size_t offset, std::size_t bytes, Device device, MemoryAccess access) const;

    WaitResult wait_for_work() const noexcept;
    bool prepare_to_destroy() noexcept override;
    void destroy() noexcept override;
    void destroy_after_reset() noexcept override { destroy(); }

    RememberedStream stream_;
    Device device_;
    std::size_t page_;
    std::size_t size_ = 0;
    mutable std::recursive_mutex mutex_;
    Mappings mappings_;
};

} // namespace latecu::detail
