// The descriptions of NVIDIA's libraries, from which each is searched for. Nothing here needs the C++ runtime.
#pragma once

#include "loader/search/description.hpp"

namespace latecu::detail::catalog {

extern const LibraryDescription nvml, cublas, cublaslt, cufft, curand, cusparse, cusolver, nvrtc, nvjitlink;

inline constexpr const LibraryDescription* all[] = {&nvml,     &cublas,   &cublaslt, &cufft,    &curand,
                                                    &cusparse, &cusolver, &nvrtc,    &nvjitlink};

/// Null if no library has this name.
const LibraryDescription* named(std::string_view name) noexcept;

} // namespace latecu::detail::catalog
