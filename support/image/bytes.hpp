// Bounds-checked reads from a binary image, which may be damaged.
#pragma once

#include "support/text.hpp"

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace latecu::detail {

/// The one exception that the readers of images throw. what() is a clause, such as "it is empty".
class BadImage : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

constexpr bool is_in_bounds(std::string_view image, std::uint64_t offset, std::uint64_t count) noexcept {
    return offset <= image.size() && count <= image.size() - offset;
}

/// Throws if the image ends before these bytes do.
inline std::string_view slice(std::string_view image, std::uint64_t offset, std::uint64_t count) {
    if (!is_in_bounds(image, offset, count))
        throw BadImage(text("it is cut short: its header describes more than its {} bytes", image.size()));
    return image.substr(offset, count);
}

/// A number or a record, at any alignment. Images are little-endian, as is every host that CUDA has.
template <class Record>
Record read_at(std::string_view image, std::uint64_t offset) {
    Record record{};
    std::memcpy(&record, slice(image, offset, sizeof record).data(), sizeof record);
    return record;
}

/// The text before the first NUL.
constexpr std::string_view up_to_nul(std::string_view bytes) {
    return bytes.substr(0, bytes.find('\0'));
}

} // namespace latecu::detail
