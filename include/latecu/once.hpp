// A value that is made on first use, where making it loads a library.
#pragma once

#include <latecu/detail/publish.hpp>

#include <atomic>

namespace latecu {

/// Takes the place of a `static` local whose initialiser loads a library. The compiler guards such a local with a lock,
/// which deadlocks with the system's loader if another thread reaches it from a plugin's constructor.
///
///     static constinit latecu::Once<latecu::LateLibrary> once;
///     return once.get([] { return latecu::LateLibrary({.file_names = {"libcudnn.so.9"}}); });
///
/// The value is never destroyed, so it also serves during exit.
template <class T>
class Once {
public:
    /// The value, which is the same for every thread. The first call gets it from `make()`; if that throws, so does
    /// this, and the next call tries again. Other threads wait for up to a second and then call `make` too: the
    /// first value to be finished is kept, and the others are destroyed.
    template <class Make>
    const T& get(Make make) {
        return *detail::compute_once(
            value_, lease_, [&] { return new T(make()); }, [](const T* unwanted) { delete unwanted; });
    }

private:
    std::atomic<const T*> value_ = nullptr;
    detail::Lease lease_;
};

} // namespace latecu
