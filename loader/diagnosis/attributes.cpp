#include "loader/diagnosis/attributes.hpp"

#include "loader/generated/attribute_data.hpp"

#include <array>

namespace latecu::detail {

std::size_t attribute_count() noexcept {
    return std::size(attribute_data::rows);
}

AttributeInfo attribute_info(std::size_t index) noexcept {
    const auto& row = attribute_data::rows[index];
    return {static_cast<sys::DeviceAttribute>(row.value), attribute_data::strings + row.name, row.since};
}

} // namespace latecu::detail
