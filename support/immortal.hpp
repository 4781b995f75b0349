// A static object with no destructor, which can still be used while the process exits.
#pragma once

#include <cstddef>
#include <new>

namespace latecu::detail {

/// Holds a T that is never destroyed. As a function's static, it serves before main() and after it.
/// A constinit std::mutex would do as much, but MinGW's has neither a constant constructor nor a trivial destructor.
template <class T>
class Immortal {
public:
    Immortal() noexcept { new (storage_) T; }

    T& operator*() noexcept { return *std::launder(reinterpret_cast<T*>(storage_)); }
    T* operator->() noexcept { return &**this; }

private:
    alignas(T) std::byte storage_[sizeof(T)];
};

} // namespace latecu::detail
