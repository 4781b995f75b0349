// What every part of the model stands on: refusals, the lock, and objects with handles.
#pragma once

#include <latecu/sim/interface.hpp>
#include <latecu/sys/types.hpp>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

namespace latecu::sim {

/// The CUDA version of this build (11040, 12000 or 13020): the one thing that differs between the levels.
int level();

/// The one T of the process. It is never destroyed, because programs call the driver from static destructors.
template <class T>
T& the() {
    static T* const instance = new T;
    return *instance;
}

/// Thrown by the model, and turned into a return code by the gate.
struct Refusal {
    sys::Result code;
    std::string why;
};

[[noreturn]] void refuse(sys::Result code, std::string why);
void require(bool condition, sys::Result code, const char* why);
/// Refuses with "invalid value".
void require(bool condition, const char* why);

/// What a pointer argument points to.
template <class T>
T& need(T* pointer) {
    require(pointer != nullptr, "a pointer argument is null");
    return *pointer;
}

/// Writes an output that the caller may have left out.
template <class T>
void offer(T* pointer, const std::type_identity_t<T>& value) {
    if (pointer)
        *pointer = value;
}

/// Writes an attribute, whose type the caller is trusted to know.
template <class T>
void answer(void* pointer, const std::type_identity_t<T>& value) {
    need(static_cast<T*>(pointer)) = value;
}

/// Sums and products of sizes, which refuse to overflow.
std::size_t plus(std::size_t a, std::size_t b);
std::size_t times(std::size_t a, std::size_t b);
std::size_t round_up(std::size_t size, std::size_t multiple);

/// One lock guards the whole model. The gate takes it, and it is let go only to wait and to run the user's code.
std::mutex& model_lock();

/// Lets go of the lock for a scope, in which any handle may be destroyed.
struct Unlocked {
    Unlocked() { model_lock().unlock(); }
    ~Unlocked() { model_lock().lock(); }
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
};

/// The state of the driver as a whole.
struct Process {
    bool initialized = false;
    bool forked = false;
    sys::Result fault = sys::success; ///< What a kernel died of. It sticks.
    std::string fault_cause;
};

/// Set without the lock, which at exit a thread that Windows has killed may hold.
inline std::atomic<bool> exiting = false;

/// The call that this thread is in. It has no destructor, so it can be used while the thread or the process ends.
struct Call {
    const char* function = "";
    bool per_thread_stream = false; ///< Whether the null stream means the thread's own.
    bool is_doomed = false;         ///< Whether it will report a failure whatever it does.
    bool in_user_code = false;      ///< Whether this thread is running a kernel or a callback.
};
Call& this_call();

/// Handles count up and are never reused, so a stale one is always caught.
using Id = std::uint64_t;

/// Anything with a handle. Objects form a tree, and destroying one destroys those beneath it. Queued work holds on to
/// what it uses, so an object can outlast its handle.
struct Object : std::enable_shared_from_this<Object> {
    virtual ~Object() = default;
    /// Called as the handle dies.
    virtual void retire() {}
    virtual std::uint64_t public_handle() const { return id; }
    virtual std::size_t bytes() const { return 0; }

    Id id = 0;
    bool alive = false;
    const char* creator = nullptr; ///< The export that made it; null unless the program has to destroy it.
    Object* parent = nullptr;
    std::set<Id> children;
};

using Objects = std::map<Id, std::shared_ptr<Object>>;

/// Who has to destroy an object.
enum class Owner { program, driver };

void enrol(const std::shared_ptr<Object>& object, Object* parent, Owner owner);
void destroy(Object& object);
void destroy_children(Object& object);

template <class T>
std::shared_ptr<T> create(Object* parent, Owner owner = Owner::program) {
    auto object = std::make_shared<T>();
    enrol(object, parent, owner);
    return object;
}

template <class T>
std::shared_ptr<T> share(T& object) {
    return std::static_pointer_cast<T>(object.shared_from_this());
}

/// The object's handle, as the type `T::Handle` that the driver's interface has for it.
template <class T>
typename T::Handle handle(const T& object) {
    if constexpr (std::is_pointer_v<typename T::Handle>)
        return reinterpret_cast<typename T::Handle>(static_cast<std::uintptr_t>(object.id));
    else
        return object.id;
}

std::shared_ptr<Object> find_object(Id id);

/// The object behind a handle; null if there is none of this type.
template <class T>
std::shared_ptr<T> find(typename T::Handle which) {
    if constexpr (std::is_pointer_v<typename T::Handle>)
        return std::dynamic_pointer_cast<T>(find_object(reinterpret_cast<std::uintptr_t>(which)));
    else
        return std::dynamic_pointer_cast<T>(find_object(which));
}

template <class T>
std::shared_ptr<T> get(typename T::Handle which, sys::Result if_stale = sys::error_invalid_handle) {
    auto object = find<T>(which);
    require(object != nullptr, if_stale, "a handle is null, of the wrong kind, or has been destroyed");
    return object;
}

} // namespace latecu::sim
