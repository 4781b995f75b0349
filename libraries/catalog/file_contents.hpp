// Tells from a library's bytes, without calling it, whether it is a link stub and whether it has GPU code.
#pragma once

namespace latecu::detail {

/// Whether this is one of the toolkit's link stubs, wherever it has been copied to.
bool is_link_stub(const char* path) noexcept;

/// Whether a loaded library has kernels built in, as NVIDIA's do and a test's stand-in does not.
bool holds_gpu_code(const char* path, void* library) noexcept;

} // namespace latecu::detail
