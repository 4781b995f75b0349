#include "libraries/catalog/dropin_major.hpp"

#include "libraries/catalog/catalog.hpp"

#include <algorithm>
#include <atomic>

namespace latecu::detail {
namespace {

std::atomic<int>& major_of(const LibraryDescription& library) noexcept {
    static constinit std::atomic<int> majors[std::size(catalog::all)] = {};
    return majors[std::find(std::begin(catalog::all), std::end(catalog::all), &library) - std::begin(catalog::all)];
}

} // namespace

void set_dropin_major(const LibraryDescription& library, int cuda_major) noexcept {
    major_of(library) = cuda_major;
}

int dropin_major(const LibraryDescription& library) noexcept {
    return major_of(library);
}

} // namespace latecu::detail
