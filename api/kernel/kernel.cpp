// Kernel: checking its parameters, its attributes and its occupancy.
#include "api/kernel/kernel.hpp"

namespace latecu {

using namespace detail;

namespace {

std::optional<std::vector<Parameter>> parameters_of(sys::Function function) {
    // More than fit into the 32 KiB that a launch can pass: a driver that gets this far is not to be believed.
    constexpr std::size_t too_many = 32768;
    // Before CUDA 13.2 the only way to find the end is to ask past it, which compute-sanitizer counts as an error.
    std::size_t count = too_many;
    if (has<&Driver::FuncGetParamCount>())
        call<&Driver::FuncGetParamCount>(function, &count);
    std::vector<Parameter> parameters;
    while (has<&Driver::FuncGetParamInfo>() && parameters.size() < too_many) {
        if (parameters.size() == count)
            return parameters;
        Parameter next;
        const sys::Result result =
            try_call<&Driver::FuncGetParamInfo>(function, parameters.size(), &next.offset, &next.size);
        if (result == sys::error_invalid_value)
            return parameters;
        if (result == sys::error_not_supported)
            break;
        check(result, name_of<&Driver::FuncGetParamInfo>());
        parameters.push_back(next);
    }
    return std::nullopt;
}

const char* describe_scalar(Scalar scalar) {
    return scalar == Scalar::pointer ? "a pointer" : scalar >= Scalar::f32 ? "a floating-point number" : "an integer";
}

} // namespace

KernelResource::KernelResource(const Anchor& home, sys::Function function, std::string kernel_name,
                               std::vector<Scalar> parameter_types)
    : Resource(home), handle(function), name(std::move(kernel_name)), parameters(parameters_of(function)),
      scalars(std::move(parameter_types)) {}

KernelResource::KernelResource(const Anchor& library, std::string kernel_name, std::vector<Scalar> parameter_types)
    : Resource(library), handle(nullptr), name(std::move(kernel_name)), scalars(std::move(parameter_types)) {}

void KernelResource::check_count(std::size_t count) const {
    if (parameters && parameters->size() != count)
        refuse("kernel", text("{} takes {} argument(s), not {}", name, parameters->size(), count));
}

void KernelResource::check_sizes(std::span<const ParameterType> declared) const {
    check_count(declared.size());
    for (std::size_t index = 0; parameters && index < declared.size(); ++index)
        if (const std::size_t actual = (*parameters)[index].size; actual != declared[index].size)
            refuse("kernel", text("parameter {} of {} has {} bytes, but its declared type has {}", index + 1, name,
                                  actual, declared[index].size));
}

void KernelResource::check_numbers(std::span<const ParameterType> declared) const {
    for (std::size_t index = 0; scalars.size() == declared.size() && index < declared.size(); ++index) {
        const Scalar actual = scalars[index];
        const Scalar ours = declared[index].value;
        if (actual != Scalar::other && ours != Scalar::other && (actual >= Scalar::f32) != (ours >= Scalar::f32))
            refuse("kernel", text("parameter {} of {} is {}, but is declared as {}", index + 1, name,
                                  describe_scalar(actual), describe_scalar(ours)));
    }
}

Retained<KernelResource> KernelResource::of(const KernelBase& kernel) {
    require_usable(kernel);
    if (auto* const own = dynamic_cast<KernelResource*>(Access::anchor(kernel).resource))
        return Retained<KernelResource>::retain(own);
    const ContextGuard guard(kernel);
    return make_resource<KernelResource>(Access::anchor(kernel), kernel.native(), "(borrowed)");
}

Anchor detail::retain_kernel(const KernelBase& kernel) {
    return KernelResource::of(kernel).into_anchor();
}

void detail::check_parameters(const KernelBase& kernel, std::span<const ParameterType> declared) {
    const auto known = KernelResource::of(kernel);
    known->check_sizes(declared);
    known->check_numbers(declared);
}

KernelRef KernelRef::from_native(ContextRef context, sys::Function function) {
    return borrow<KernelRef>(function, context);
}

int KernelBase::attribute(sys::FunctionAttribute which) const {
    const ContextGuard guard(*this);
    return ask<int, &Driver::FuncGetAttribute>(which, native_);
}

void KernelBase::set_attribute(sys::FunctionAttribute which, int value) const {
    const ContextGuard guard(*this);
    call<&Driver::FuncSetAttribute>(native_, which, value);
}

void KernelBase::allow_shared_bytes(Count bytes) const {
    set_attribute(sys::func_attribute_max_dynamic_shared_size_bytes,
                  narrow<int>(bytes, "kernel", "the shared memory's size"));
}

int KernelBase::blocks_per_multiprocessor(Count block_size, Count shared_bytes) const {
    const ContextGuard guard(*this);
    return ask<int, &Driver::OccupancyMaxActiveBlocksPerMultiprocessor>(
        native_, narrow<int>(block_size, "kernel", "the block's size"), shared_bytes);
}

Occupancy KernelBase::best_occupancy(Count shared_bytes) const {
    const ContextGuard guard(*this);
    Occupancy best;
    call<&Driver::OccupancyMaxPotentialBlockSize>(&best.min_grid_size, &best.block_size, native_, nullptr, shared_bytes,
                                                  0);
    return best;
}

} // namespace latecu
