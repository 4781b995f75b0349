// macOS, the BSDs and other systems for which NVIDIA makes no driver. Nothing is searched, so the status is
// `no_driver`, but a library that is named by its path (the simulator, say) still loads.
#include "loader/core/os.hpp"
#include "loader/core/posix/file.hpp"

#include <dlfcn.h>

namespace latecu::detail::os {

bool inspect(Attempt& attempt) noexcept {
    return static_cast<bool>(File(attempt));
}

bool linked_statically() noexcept {
    return false;
}

String calling_binary(int) noexcept {
    return {};
}

String linked_libraries(const char*) noexcept {
    return {};
}

bool is_loaded(const char* path) noexcept {
    void* const library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    else
        dlerror();
    return library != nullptr;
}

void ask_system_loader(Search&) noexcept {}
void search_process(Search&) noexcept {}
void search_system(Search&, const void*) noexcept {}
void search_toolkits(Search&) noexcept {}
void search_driver(Search&) noexcept {}

String kernel_module_release() noexcept {
    return {};
}

std::span<const char* const> driver_compilers() noexcept {
    return {};
}

bool system_has_gpu() noexcept {
    return false;
}

} // namespace latecu::detail::os
