// CUDA 13 added reserved bytes to the end of several structs. CUDA 12's functions reach today's by way of these.
#pragma once

#include "runtime/core/failure.hpp"

#include <cstring>

namespace latecu::runtime::cuda12 {

template <class New, class Old>
New widened(const Old* old) {
    static_assert(sizeof(Old) < sizeof(New));
    New today{};
    std::memcpy(&today, &required(old), sizeof(Old));
    return today;
}

template <class Old, class New>
void narrow(Old* old, const New& today) {
    static_assert(sizeof(Old) < sizeof(New));
    std::memcpy(&required(old), &today, sizeof(Old));
}

} // namespace latecu::runtime::cuda12
