#include "loader/core/fallbacks.hpp"

#include "loader/core/entries.hpp"

#include <cstdint>

namespace latecu::detail {

namespace {

/// One function serves every signature. That is sound on each platform that CUDA runs on, where the caller clears the
/// arguments away, and it saves some hundreds of functions that would differ only in name.
template <sys::Result result>
sys::Result always_return() {
    return result;
}

sys::Result get_version_zero(int* version) {
    if (!version)
        return sys::error_invalid_value;
    *version = 0;
    return sys::success;
}

template <const char* (*LookUp)(int) noexcept>
sys::Result describe_error(sys::Result code, const char** text) {
    if (!text)
        return sys::error_invalid_value;
    *text = LookUp(code);
    return *text ? sys::success : sys::error_invalid_value;
}

sys::Result get_no_proc_address(const char*, void** function, int, std::uint64_t) {
    if (function)
        *function = nullptr;
    return sys::error_not_initialized;
}

sys::Result get_no_proc_address_v2(const char* name, void** function, int version, std::uint64_t flags,
                                   sys::DriverProcAddressQueryResult* status) {
    if (status)
        *status = sys::get_proc_address_symbol_not_found;
    return get_no_proc_address(name, function, version, flags);
}

template <class Function>
AnyFunction as_any_function(Function* function) noexcept {
    return reinterpret_cast<AnyFunction>(function);
}

} // namespace

AnyFunction fallback_for(std::string_view export_name, bool have_driver) noexcept {
    if (have_driver)
        return as_any_function(always_return<sys::error_not_supported>);
    if (export_name == "cuInit")
        return as_any_function(always_return<sys::error_no_device>);
    if (export_name == "cuDriverGetVersion")
        return as_any_function(get_version_zero);
    if (export_name == "cuGetErrorName")
        return as_any_function(describe_error<error_name>);
    if (export_name == "cuGetErrorString")
        return as_any_function(describe_error<error_text>);
    if (export_name == "cuGetProcAddress")
        return as_any_function(get_no_proc_address);
    if (export_name == "cuGetProcAddress_v2")
        return as_any_function(get_no_proc_address_v2);
    return as_any_function(always_return<sys::error_not_initialized>);
}

} // namespace latecu::detail
