// The resource behind a Stream, and the list of them all. The driver cannot say whether a context is busy or being
// captured, so latecu asks its own streams instead.
#pragma once

#include "api/core/owned.hpp"

#include <list>

namespace latecu::detail {

class StreamResource final : public Owned<&Driver::StreamDestroy_v2> {
public:
    explicit StreamResource(const Anchor& parent) : Owned(parent) {}

    /// Takes over a new stream, and lists it.
    void open(sys::Stream stream) noexcept;
    void disown() noexcept override;
    ~StreamResource() override;

    StreamPin plugin_pin;

private:
    using List = std::list<StreamResource*>;

    void destroy() noexcept override;
    void unlist() noexcept;

    List node_{this}; ///< Its entry, while that is not in the list of all streams.
    List::iterator position_ = node_.begin();
};

/// Whether all work is done in a context (or if that is null, in every one), as far as our streams and the default ones
/// show. It waits for nothing. With more than 64 streams, it sometimes answers false without asking.
bool is_idle(sys::Context context) noexcept;

/// Whether the current context has a capture that latecu can see: of one of our streams, or of any blocking stream.
bool has_captured_stream(sys::Context current) noexcept;

} // namespace latecu::detail
