// Objects, and the handles by which a program knows them.
#pragma once

#include "emulator/driver/core/process.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace latecu::emulator {

/// Handles count up and are never reused, so a stale one is always caught.
using Id = std::uint64_t;

/// Anything with a handle. Objects form a tree, and destroying one destroys those beneath it. Queued work keeps a
/// shared_ptr to what it uses, so an object can outlive its handle.
struct Object : std::enable_shared_from_this<Object> {
    virtual ~Object() = default;
    /// Called when its handle is destroyed.
    virtual void on_destroy() {}
    virtual std::uint64_t public_handle() const { return id; }
    virtual std::size_t bytes() const { return 0; }

    Id id = 0;
    bool alive = false;
    const char* created_by = nullptr; ///< The export that made it; null unless the program has to destroy it.
    HostStack created_at = nullptr, destroyed_at = nullptr; ///< Null unless the program has to destroy it.
    bool may_leak = false;                                  ///< Whether it is kept until exit on purpose.
    Object* parent = nullptr;
    std::set<Id> children;
};

using Objects = std::map<Id, std::shared_ptr<Object>>;

/// Who has to destroy an object. Only the program's can be leaks.
enum class Owner { program, driver };

/// Gives an object its handle, and its place in the tree.
void assign_handle(const std::shared_ptr<Object>& object, Object* parent, Owner owner);
void destroy(Object& object);
void destroy_children(Object& object);

template <class T>
std::shared_ptr<T> create(Object* parent, Owner owner = Owner::program) {
    auto object = std::make_shared<T>();
    assign_handle(object, parent, owner);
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

} // namespace latecu::emulator
