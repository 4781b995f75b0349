// What everything that makes or takes an array shares.
#pragma once

#include <latecu/array.hpp>

#include <cstddef>

namespace latecu::detail {

/// Throws unless the hardware has such texels, and `element_size` is zero or their size.
void check_format(TexelFormat format, std::size_t element_size, const char* operation);

/// The descriptor with its shape spelt out. Throws if its parts contradict each other or `element_size`.
ArrayDescriptor resolve_descriptor(ArrayDescriptor descriptor, std::size_t element_size, const char* operation);

/// Throws unless a mipmapped array with this first level can have that many.
void check_level_count(const ArrayDescriptor& descriptor, std::size_t level_count, const char* operation);

/// A resolved descriptor in the driver's terms.
sys::Array3dDescriptor to_native(const ArrayDescriptor& descriptor) noexcept;

/// Throws the Error for an array that the driver would not make, with the device's limits where they may be why.
[[noreturn]] void fail_array(sys::Result result, const char* function, const ArrayDescriptor& descriptor,
                             Device device);

/// Throws unless a view is the whole of an array that has elements: nothing can be bound to less.
void require_whole(const ArrayView<const void>& array, const char* operation);

} // namespace latecu::detail
