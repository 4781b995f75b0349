// The functions of <latecu/capabilities.hpp> for versions, attributes and the driver's exports.
#include <latecu/capabilities.hpp>

#include "loader/core/entries.hpp"
#include "loader/core/table.hpp"
#include "loader/diagnosis/attributes.hpp"
#include "support/image/versions.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>

#include <limits>

namespace latecu {

using detail::text;

std::string to_string(ComputeCapability capability) {
    return text("{}.{}", capability.major, capability.minor);
}

std::string to_string(PtxVersion version) {
    return text("{}.{}", version.major, version.minor);
}

std::string to_string(const Uuid& uuid) {
    std::string result;
    for (std::size_t i = 0; i < uuid.bytes.size(); ++i)
        result += text("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid.bytes[i]);
    return result;
}

PtxVersion newest_ptx(int cuda_version) noexcept {
    return cuda_version >= 11000 ? detail::newest_ptx_of(cuda_version) : PtxVersion{};
}

std::optional<int> DeviceInfo::attribute(sys::DeviceAttribute which) const noexcept {
    constexpr int unwritten = std::numeric_limits<int>::min();
    int value = unwritten;
    if (detail::forked() || driver().DeviceGetAttribute(&value, which, handle) != sys::success || value == unwritten)
        return std::nullopt;
    return value;
}

std::optional<int> DeviceInfo::attribute(std::string_view attribute_name) const noexcept {
    for (std::size_t i = 0; i < detail::attribute_count(); ++i)
        if (const detail::AttributeInfo info = detail::attribute_info(i); info.name == attribute_name)
            return attribute(info.value);
    return std::nullopt;
}

std::vector<AttributeValue> DeviceInfo::attributes() const {
    std::vector<AttributeValue> values(detail::attribute_count());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const detail::AttributeInfo info = detail::attribute_info(i);
        values[i] = {info.value, info.name, attribute(info.value)};
    }
    return values;
}

std::vector<DriverFunction> driver_functions() {
    std::vector<DriverFunction> functions(sys::entry_count);
    for (std::size_t i = 0; i < functions.size(); ++i)
        functions[i] = {detail::entry_name(i), detail::entry_since(i), driver().has(detail::entry_name(i))};
    return functions;
}

} // namespace latecu
