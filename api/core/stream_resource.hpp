// The streams that latecu made. The driver cannot say what a context is doing, so these are asked instead.
#pragma once

#include "api/core/resource.hpp"
#include "support/listed.hpp"

namespace latecu::detail {

class StreamResource final : public Owned<&Driver::StreamDestroy_v2>, public Listed<StreamResource> {
public:
    using Owned::Owned;
    ~StreamResource() override;

    /// Takes over a new stream.
    void open(sys::Stream stream) noexcept;
    void disown() noexcept override;

private:
    void destroy() noexcept override;
    void unlist() noexcept;
};

/// Whether all work is done in a context (or if that is null, in every one), as far as our streams and the default ones
/// show. It waits for nothing.
bool is_idle(sys::Context context) noexcept;

/// Whether one of our streams in the current context is being captured, which other code may have begun.
bool has_captured_stream(sys::Context current) noexcept;

} // namespace latecu::detail
