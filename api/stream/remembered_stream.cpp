// Numbers the threads, to tell whose per-thread default stream is meant.
#include "api/stream/remembered_stream.hpp"

#include <atomic>

namespace latecu::detail {

std::size_t RememberedStream::thread_number() noexcept {
    static constinit std::atomic<std::size_t> last{any_thread};
    static constinit thread_local std::size_t number = any_thread;
    if (number == any_thread)
        number = ++last;
    return number;
}

} // namespace latecu::detail
