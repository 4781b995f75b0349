// OsHandle as a Windows handle, and importing one into the driver.
#include "api/memory/os_handle.hpp"

#include "api/core/call.hpp"

#include <windows.h>
#include <winternl.h>

namespace latecu {

using namespace detail;

OsHandle OsHandle::from_native(Native handle) {
    // To DuplicateHandle, this value means the current process.
    if (handle == INVALID_HANDLE_VALUE)
        refuse("from_native", "INVALID_HANDLE_VALUE cannot be duplicated", sys::error_operating_system);
    OsHandle copy;
    if (!DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), copy.put(), 0, FALSE, DUPLICATE_SAME_ACCESS))
        refuse("from_native", text("the handle cannot be duplicated: Windows error {}", GetLastError()),
               sys::error_operating_system);
    return copy;
}

void OsHandle::reset() noexcept {
    if (*this)
        CloseHandle(release());
}

void detail::make_exportable(sys::MemAllocationProp& properties) noexcept {
    // The driver insists on attributes. These give the process's default security, and no name.
    static OBJECT_ATTRIBUTES attributes{.Length = sizeof(OBJECT_ATTRIBUTES)};
    properties.requestedHandleTypes = exported_handle_type();
    properties.win32HandleMetaData = &attributes;
}

sys::MemAllocationHandleType detail::exported_handle_type() noexcept {
    return sys::mem_handle_type_win32;
}

// No import takes a Windows handle over: the driver keeps a reference of its own.

sys::Result detail::import_physical(sys::MemGenericAllocationHandle& memory, OsHandle handle) noexcept {
    return try_call<&Driver::MemImportFromShareableHandle>(&memory, handle.native(), exported_handle_type());
}

sys::Result detail::import_memory(sys::ExternalMemory& memory, OsHandle handle, std::size_t bytes,
                                  unsigned flags) noexcept {
    const sys::ExternalMemoryHandleDesc description{.type = sys::external_memory_handle_type_opaque_win32,
                                                    .handle = {.win32 = {handle.native(), nullptr}},
                                                    .size = bytes,
                                                    .flags = flags};
    return try_call<&Driver::ImportExternalMemory>(&memory, &description);
}

sys::Result detail::import_semaphore(sys::ExternalSemaphore& semaphore, OsHandle handle, bool timeline) noexcept {
    const auto type = timeline ? sys::external_semaphore_handle_type_timeline_semaphore_win32
                               : sys::external_semaphore_handle_type_opaque_win32;
    const sys::ExternalSemaphoreHandleDesc description{.type = type, .handle = {.win32 = {handle.native(), nullptr}}};
    return try_call<&Driver::ImportExternalSemaphore>(&semaphore, &description);
}

} // namespace latecu
