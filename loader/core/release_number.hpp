// NVIDIA's release numbers ("580.65.06"), which a driver's libraries and its kernel module must share.
#pragma once

#include "loader/core/string.hpp"

namespace latecu::detail {

/// The release in a path's file name, as in libcuda.so.580.65.06. Empty if there is none.
std::string_view release_in(std::string_view path) noexcept;

/// The same for the file that a path's links lead to.
String release_of(const char* path) noexcept;

/// Whether `text` has the form of a release. Plain library versions, such as the "1.1" of libcuda.so.1.1, do not.
bool is_release(std::string_view text) noexcept;

/// Negative, zero or positive as `a` is older than, the same as or newer than `b`.
int compare_releases(std::string_view a, std::string_view b) noexcept;

/// Negative or positive if a driver for this CUDA version must be older or newer than the release; otherwise zero.
int compare_with_release(int version, std::string_view release) noexcept;

} // namespace latecu::detail
