// How the driver takes an OsHandle on this platform.
#pragma once

#include <latecu/os_handle.hpp>
#include <latecu/sys/types.hpp>

namespace latecu::detail {

/// Asks for physical memory that can be exported as an OsHandle.
void make_exportable(sys::MemAllocationProp& properties) noexcept;
sys::MemAllocationHandleType exported_handle_type() noexcept;

// The driver's three imports. Whatever the result, the handle ends up closed or the driver's, and never both.

[[nodiscard]] sys::Result import_physical(sys::MemGenericAllocationHandle& memory, OsHandle handle) noexcept;
[[nodiscard]] sys::Result import_memory(sys::ExternalMemory& memory, OsHandle handle, std::size_t bytes,
                                        unsigned flags) noexcept;
[[nodiscard]] sys::Result import_semaphore(sys::ExternalSemaphore& semaphore, OsHandle handle, bool timeline) noexcept;

} // namespace latecu::detail
