// What latecu knows about a kernel.
#pragma once

#include "api/core/owned.hpp"

#include <latecu/kernel.hpp>

#include <optional>
#include <string>
#include <vector>

namespace latecu::detail {

struct Parameter {
    std::size_t offset = 0;
    std::size_t size = 0;
};

/// Keeps a kernel's module alive. The kernel itself goes when that does.
class KernelResource : public Resource {
public:
    /// The context must be current.
    KernelResource(const Anchor& home, sys::Function function, std::string kernel_name,
                   std::vector<Scalar> parameter_types = {});

    /// The kernel's own resource, or a new one if the kernel is foreign.
    static Retained<KernelResource> of(const KernelBase& kernel);

    /// Throw if the driver can tell that the kernel takes another number of arguments, or other sizes.
    void check_count(std::size_t count) const;
    void check_sizes(std::span<const ParameterType> declared) const;
    /// Throws if the image tells of a floating-point number where an integer is declared, or the reverse.
    void check_numbers(std::span<const ParameterType> declared) const;

    void disown() noexcept override { keep_parent_until_exit(); }

    const sys::Function handle;
    const std::string name;
    /// Empty where the driver cannot tell.
    const std::optional<std::vector<Parameter>> parameters;
    /// Empty where the image does not tell.
    const std::vector<Scalar> scalars;

protected:
    /// For a library's kernel, which belongs to no context and so has no `handle` and no `parameters`.
    KernelResource(const Anchor& library, std::string kernel_name, std::vector<Scalar> parameter_types);
};

} // namespace latecu::detail
