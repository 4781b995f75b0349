// How the source that latecu_add_kernels writes puts its image into the registry of built-in kernels.
#pragma once

#include <latecu/detail/kernel_registry.hpp>

// The reference is weak. It takes nothing out of an archive, so a program that does not link latecu::cpu gains no
// code, and one that does not link latecu at all still links.
#if defined(_MSC_VER)
extern "C" const latecu_kernel_registry latecu_cpu_kernels;
extern "C" __declspec(selectany) const latecu_kernel_registry latecu_no_kernel_registry{};
#pragma comment(linker, "/alternatename:latecu_cpu_kernels=latecu_no_kernel_registry")
#elif !defined(__APPLE__) // which has no CUDA, and whose linker refuses such a reference
extern "C" [[gnu::weak, gnu::visibility("default")]] const latecu_kernel_registry latecu_cpu_kernels;
#endif

namespace latecu::detail {
namespace {

/// Keeps an image in the registry until exit, or until the library that holds it is unloaded.
class KernelRegistration {
public:
    KernelRegistration(const unsigned char* bytes, std::size_t size) noexcept : image_{bytes, size, nullptr} {
        if (registry != nullptr && registry->add != nullptr)
            registry->add(&image_);
    }
    ~KernelRegistration() {
        if (registry != nullptr && registry->remove != nullptr)
            registry->remove(&image_);
    }
    KernelRegistration(const KernelRegistration&) = delete;
    KernelRegistration& operator=(const KernelRegistration&) = delete;

private:
#ifdef __APPLE__
    static constexpr const latecu_kernel_registry* registry = nullptr;
#else
    /// Volatile keeps the address in data. On Windows, null is too far from the code for an instruction to hold it.
    static inline const latecu_kernel_registry* volatile registry = &latecu_cpu_kernels;
#endif
    latecu_kernel_image image_;
};

} // namespace
} // namespace latecu::detail

/// Registers an image before the program's own static constructors run, since they may use the driver.
#ifdef _MSC_VER
#define LATECU_DETAIL_REGISTER_KERNELS(bytes)                                                                          \
    __pragma(warning(suppress : 4073)) __pragma(init_seg(lib)) static latecu::detail::KernelRegistration               \
    latecu_registration(bytes, sizeof(bytes))
#else
#define LATECU_DETAIL_REGISTER_KERNELS(bytes)                                                                          \
    [[gnu::init_priority(101)]] static latecu::detail::KernelRegistration latecu_registration(bytes, sizeof(bytes))
#endif
