// Which of the driver's three forms of a copy or a fill to call.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

/// On a stream, or blocking on one of the two default streams.
struct Submission {
    static Submission async(cudaStream_t stream) { return {stream, true}; }
    static Submission blocking(cudaStream_t default_stream) { return {default_stream, false}; }

    template <class Blocking, class Async, class... Arguments>
    void call(Blocking legacy, Blocking per_thread, Async on_stream, Arguments... arguments) const {
        if (is_async)
            runtime::call(on_stream, arguments..., stream);
        else
            runtime::call(stream != nullptr ? per_thread : legacy, arguments...);
    }

    cudaStream_t stream;
    bool is_async;
};

} // namespace latecu::runtime
