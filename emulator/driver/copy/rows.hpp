// Going through the bytes of a copy or a fill.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>

namespace latecu::emulator {

/// Does some bytes of one row.
using RowWork = std::function<void(std::size_t row, std::size_t offset, std::size_t size)>;

/// Covers `rows` rows of `width` bytes, and cuts no element of up to 4 bytes. If that is much work, it lets go of the
/// lock and shares the work out; the memory in `used` then stays mapped until it is done.
void for_each_row(std::size_t width, std::size_t rows, std::initializer_list<std::span<const std::byte>> used,
                  const RowWork& work);

} // namespace latecu::emulator
