// Virtual memory: addresses and device memory, obtained apart and joined at will. Needs Feature::virtual_memory.
#pragma once

#include <latecu/os_handle.hpp>
#include <latecu/view.hpp>

namespace latecu {

/// The bytes in a page of virtual memory. Sizes are rounded up to it, and mappings start at a multiple of it.
std::size_t page_size(Device device = Device());

/// What a device may do with mapped memory.
enum class MemoryAccess { none, read, read_write };

struct PhysicalMemoryOptions {
    /// Whether share() may export it. Needs Feature::shareable_virtual_memory.
    bool interprocess = false;
};

/// What a PhysicalMemory and a PhysicalMemoryRef can do.
class PhysicalMemoryBase : public detail::ContextObject<sys::MemGenericAllocationHandle> {
public:
    std::size_t size_bytes() const noexcept { return size_bytes_; }

protected:
    LATECU_DETAIL_BASE(PhysicalMemoryBase, "physical memory");

    std::size_t size_bytes_ = 0;
};

/// Physical memory that someone else keeps alive.
class PhysicalMemoryRef : public PhysicalMemoryBase {
public:
    LATECU_DETAIL_REF(PhysicalMemoryRef, PhysicalMemoryBase);

    /// The driver cannot tell the size, so it is taken on trust.
    static PhysicalMemoryRef from_native(ContextRef context, sys::MemGenericAllocationHandle memory, Count bytes);
};

/// Device memory with no address, not initialised. It lasts while it is owned, mapped or shared, in any process.
class PhysicalMemory : public detail::Owner<PhysicalMemoryBase> {
public:
    PhysicalMemory() = default;
    PhysicalMemory(ContextRef context, Count bytes, const PhysicalMemoryOptions& options = {});

    /// Opens what share() exported, here or in another process. The handle does not carry the size: send both.
    PhysicalMemory(ContextRef context, OsHandle shared, Count bytes);
};

/// A new handle to memory that was made with `interprocess`.
OsHandle share(PhysicalMemoryRef memory);

struct AddressRangeOptions {
    /// A power of two that the first address is a multiple of; zero for the page size.
    std::size_t alignment = 0;
    /// Where the range should start. The driver may put it elsewhere.
    sys::Deviceptr preferred_address = 0;
};

/// What an AddressRange and an AddressRangeRef can do. Offsets are in bytes from the start of the range.
class AddressRangeBase : public detail::ContextObject<sys::Deviceptr> {
public:
    std::size_t size_bytes() const noexcept { return size_bytes_; }

    /// Puts all of `memory` at `offset`, with `access` for this range's device. It may be mapped elsewhere too.
    void map(Count offset, PhysicalMemoryRef memory, MemoryAccess access = MemoryAccess::read_write) const;

    /// Blocks until the context's work is done, then removes the mappings that make up this stretch.
    void unmap(Count offset, Count bytes) const;

    /// Sets what a device may do with the mappings that make up this stretch.
    void set_access(Count offset, Count bytes, Device device, MemoryAccess access) const;

    /// What a device may do at an offset: nothing, if that is not mapped.
    MemoryAccess access(Count offset, Device device) const;

    /// Elements for copies, fills and kernels, which may span mappings. Throws if any of them is not mapped.
    template <class T>
    DeviceSpan<T> view(Count offset, Count count) const {
        return DeviceSpan<T>(mapped_region(offset, detail::make_layout(sizeof(T), {count, 1}), alignof(T)));
    }

protected:
    LATECU_DETAIL_BASE(AddressRangeBase, "address range");

    std::size_t size_bytes_ = 0;

private:
    detail::Region mapped_region(std::size_t offset, const detail::Layout& layout, std::size_t alignment) const;
};

/// An address range that someone else keeps alive.
class AddressRangeRef : public AddressRangeBase {
public:
    LATECU_DETAIL_REF(AddressRangeRef, AddressRangeBase);
};

/// Reserved addresses, which cost no memory. Destroying it unmaps what is left, as unmap() does.
class AddressRange : public detail::Owner<AddressRangeBase> {
public:
    AddressRange() = default;
    AddressRange(ContextRef context, Count bytes, const AddressRangeOptions& options = {});
};

} // namespace latecu
