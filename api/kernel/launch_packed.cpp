// Launches whose arguments come as the bytes of a struct.
#include "api/kernel/kernel.hpp"

#include <latecu/stream.hpp>

#include <algorithm>
#include <bit>

namespace latecu {

using namespace detail;

namespace {

using Offsets = std::vector<std::size_t>;

/// Up to this alignment, the driver lays parameters out as a struct does.
constexpr std::size_t usual_alignment = 16;

std::size_t round_up(std::size_t bytes, std::size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

/// The driver does not tell a parameter's alignment, but that divides its size.
std::size_t max_alignment(const Parameter& parameter) {
    return std::size_t{1} << std::countr_zero(std::max<std::size_t>(parameter.size, 1));
}

/// Where the parameter before this one ends.
std::size_t end_before(std::span<const Parameter> parameters, std::size_t index) {
    return index == 0 ? 0 : parameters[index - 1].offset + parameters[index - 1].size;
}

/// The index of the first parameter with more padding before it than the usual alignment explains; the count if none.
std::size_t first_after_gap(std::span<const Parameter> parameters) {
    std::size_t index = 0;
    while (index < parameters.size() && parameters[index].offset < end_before(parameters, index) + usual_alignment)
        ++index;
    return index;
}

/// The offsets in a struct of `size` bytes whose first member with this larger alignment is `first`, if there can be
/// such a struct. From that member on it is the driver's layout, moved as a whole.
std::optional<Offsets> struct_aligned_from(std::span<const Parameter> parameters, std::size_t first,
                                           std::size_t alignment, std::size_t size) {
    const std::size_t before = end_before(parameters, first);
    const std::size_t shift = round_up(before, alignment) - parameters[first].offset; // It may wrap.
    if (parameters[first].offset % usual_alignment != 0 || parameters[first].offset >= before + alignment ||
        round_up(end_before(parameters, parameters.size()) + shift, alignment) != size)
        return std::nullopt;
    Offsets offsets;
    for (const Parameter& parameter : parameters) {
        offsets.push_back(parameter.offset + (offsets.size() >= first ? shift : 0));
        // A later member with a still larger alignment would have been moved again.
        const std::size_t larger = std::min(max_alignment(parameter), std::size_t{1} << std::countr_zero(size));
        if (offsets.size() > first + 1 && larger > alignment && offsets.back() % larger != 0)
            return std::nullopt;
    }
    return offsets;
}

/// The driver aligns a parameter within the GPU's constant memory, where the first has an address such as 0x210. So
/// one that is aligned to 32 bytes or more is not where a struct has it: a tensor map may be at offset 48.
Offsets offsets_in_aligned_struct(const KernelResource& kernel, std::size_t size) {
    const std::span<const Parameter> parameters = *kernel.parameters;
    const std::size_t last_candidate = first_after_gap(parameters);
    std::optional<Offsets> found;
    for (std::size_t first = 0; first <= last_candidate && first < parameters.size(); ++first) {
        for (std::size_t alignment = max_alignment(parameters[first]); alignment > usual_alignment; alignment /= 2) {
            auto offsets = struct_aligned_from(parameters, first, alignment, size);
            if (offsets && found && offsets != found)
                refuse("launch", text("the alignments of the parameters of {} cannot be told; use launch_indirect()",
                                      kernel.name));
            if (offsets)
                found = std::move(offsets);
        }
    }
    if (!found)
        refuse("launch", text("{} takes {} bytes of arguments, not {}", kernel.name,
                              end_before(parameters, parameters.size()), size));
    return *found;
}

} // namespace

void StreamBase::launch_packed(KernelRef kernel, const LaunchConfig& config,
                               std::span<const std::byte> arguments) const {
    if (config.cooperative)
        refuse("launch", "the driver takes no packed arguments in a cooperative launch; use launch_indirect()");
    auto* const bytes = const_cast<std::byte*>(arguments.data());
    std::size_t size = arguments.size();
    if (const auto known = KernelResource::of(kernel); known->parameters) {
        const std::size_t count = known->parameters->size();
        const std::size_t needed = end_before(*known->parameters, count);
        if (size < needed || size >= needed + usual_alignment || first_after_gap(*known->parameters) != count) {
            std::vector<void*> pointers;
            for (const std::size_t offset : offsets_in_aligned_struct(*known.get(), size))
                pointers.push_back(bytes + offset);
            return submit(kernel, config, pointers.data(), nullptr);
        }
        // A struct may end in padding, which the driver would count as an argument too many.
        size = needed;
    }
    void* extra[] = {sys::launch_param_buffer_pointer(), bytes, sys::launch_param_buffer_size(), &size,
                     sys::launch_param_end()};
    submit(kernel, config, nullptr, size != 0 ? extra : nullptr);
}

} // namespace latecu
