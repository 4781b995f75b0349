// OsHandle as a file descriptor, and importing one into the driver.
#include "api/memory/os_handle.hpp"

#include "api/core/call.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <system_error>

namespace latecu {

using namespace detail;

namespace {

std::optional<std::pair<dev_t, ino_t>> file_behind(const OsHandle& handle) noexcept {
    struct stat status {};
    if (fstat(handle.native(), &status) != 0)
        return {};
    return std::pair(status.st_dev, status.st_ino);
}

/// An external import that succeeds owns the descriptor. One that fails may or may not have closed it (driver 580
/// does), and if so the number may be another thread's file.
template <auto entry, class Object, class Description>
sys::Result hand_over(Object& object, const Description& description, OsHandle& handle) noexcept {
    const auto file = file_behind(handle);
    const sys::Result result = try_call<entry>(&object, &description);
    if (result == sys::success || !file || file_behind(handle) != file)
        static_cast<void>(handle.release());
    return result;
}

} // namespace

OsHandle OsHandle::from_native(Native handle) {
    OsHandle copy;
    copy.native_ = fcntl(handle, F_DUPFD_CLOEXEC, 0);
    if (const int error = errno; !copy)
        refuse("from_native",
               text("file descriptor {} cannot be duplicated: {}", handle, std::generic_category().message(error)),
               sys::error_operating_system);
    return copy;
}

void OsHandle::reset() noexcept {
    if (*this)
        close(release());
}

void detail::make_exportable(sys::MemAllocationProp& properties) noexcept {
    properties.requestedHandleTypes = exported_handle_type();
}

sys::MemAllocationHandleType detail::exported_handle_type() noexcept {
    return sys::mem_handle_type_posix_file_descriptor;
}

sys::Result detail::import_physical(sys::MemGenericAllocationHandle& memory, OsHandle handle) noexcept {
    void* const descriptor = reinterpret_cast<void*>(static_cast<std::intptr_t>(handle.native()));
    return try_call<&Driver::MemImportFromShareableHandle>(&memory, descriptor, exported_handle_type());
}

sys::Result detail::import_memory(sys::ExternalMemory& memory, OsHandle handle, std::size_t bytes,
                                  unsigned flags) noexcept {
    const sys::ExternalMemoryHandleDesc description{.type = sys::external_memory_handle_type_opaque_fd,
                                                    .handle = {.fd = handle.native()},
                                                    .size = bytes,
                                                    .flags = flags};
    return hand_over<&Driver::ImportExternalMemory>(memory, description, handle);
}

sys::Result detail::import_semaphore(sys::ExternalSemaphore& semaphore, OsHandle handle, bool timeline) noexcept {
    const auto type = timeline ? sys::external_semaphore_handle_type_timeline_semaphore_fd
                               : sys::external_semaphore_handle_type_opaque_fd;
    const sys::ExternalSemaphoreHandleDesc description{.type = type, .handle = {.fd = handle.native()}};
    return hand_over<&Driver::ImportExternalSemaphore>(semaphore, description, handle);
}

} // namespace latecu
