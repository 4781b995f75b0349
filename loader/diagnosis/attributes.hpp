// The names and values of the driver's device attributes, from the generated data.
#pragma once

#include <latecu/sys/types.hpp>

#include <cstddef>

namespace latecu::detail {

/// What the registry knows of a device attribute.
struct AttributeInfo {
    sys::DeviceAttribute value;
    const char* name; ///< Such as "warp_size".
    int since;        ///< The first CUDA version on record with it (12.3 and 12.5 are not); 0 up to 12.0.
};

/// The number of device attributes. One that has two names counts once.
std::size_t attribute_count() noexcept;

/// The attributes, by rising value. `index` is below attribute_count().
AttributeInfo attribute_info(std::size_t index) noexcept;

} // namespace latecu::detail
