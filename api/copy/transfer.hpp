// Choosing the driver's function for a copy. The rules that users rely on are a layer up, in copy.cpp.
#pragma once

#include "api/core/call.hpp"
#include "api/core/region.hpp"

namespace latecu::detail {

/// Where work goes: a stream of the current context, or (if null) the driver's blocking functions.
/// Those use the legacy stream, and some return early, so that stream needs synchronising afterwards.
struct Queue {
    sys::Stream stream = nullptr;

    template <auto blocking, auto ordered, class... Args>
    void issue(Args... arguments) const {
        if (stream != nullptr)
            call<ordered>(arguments..., stream);
        else
            call<blocking>(arguments...);
    }
};

/// The largest pitch that the driver's 2D and 3D functions take.
constexpr std::size_t largest_pitch = 0x7fffffff;

/// Issues a copy between two regions that have the same element size and extent, and are not empty.
void transfer(const Region& from, const Region& to, Queue queue);

/// Whether one call with describe()'s parameters can copy to or from a region.
bool is_describable(const Region& region) noexcept;

/// Whether a copy goes from one layer or face of an array to another of the same. The driver (seen with 580) reports
/// success for that, but reads from the layer that it writes to.
bool crosses_layers(const Region& from, const Region& to);

sys::Memcpy3d describe(const Region& from, const Region& to) noexcept;

} // namespace latecu::detail
