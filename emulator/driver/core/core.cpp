#include "emulator/driver/core/core.hpp"

#include <limits>

namespace latecu::sim {

void refuse(sys::Result code, std::string why) {
    throw Refusal{code, std::move(why)};
}

void require(bool condition, sys::Result code, const char* why) {
    if (!condition)
        refuse(code, why);
}

void require(bool condition, const char* why) {
    require(condition, sys::error_invalid_value, why);
}

std::size_t plus(std::size_t a, std::size_t b) {
    require(a <= std::numeric_limits<std::size_t>::max() - b, "a size overflows");
    return a + b;
}

std::size_t times(std::size_t a, std::size_t b) {
    require(b == 0 || a <= std::numeric_limits<std::size_t>::max() / b, "a size overflows");
    return a * b;
}

std::size_t round_up(std::size_t size, std::size_t multiple) {
    return plus(size, multiple - 1) / multiple * multiple;
}

std::mutex& model_lock() {
    return the<std::mutex>();
}

Call& this_call() {
    thread_local Call call;
    return call;
}

void enrol(const std::shared_ptr<Object>& object, Object* parent, Owner owner) {
    static Id last = 0x1000; // Clear of the special stream handles.
    require(!parent || parent->alive, sys::error_context_is_destroyed, "another thread destroyed the object in use");
    object->id = last += 0x10;
    object->alive = true;
    object->creator = owner == Owner::program ? this_call().function : nullptr;
    object->parent = parent;
    if (parent)
        parent->children.insert(object->id);
    the<Objects>().emplace(object->id, object);
}

void destroy_children(Object& object) {
    while (!object.children.empty())
        destroy(*find_object(*object.children.rbegin()));
}

void destroy(Object& object) {
    if (!object.alive)
        return;
    const auto keep = object.shared_from_this();
    object.alive = false;
    destroy_children(object);
    object.retire();
    if (object.parent)
        object.parent->children.erase(object.id);
    object.parent = nullptr;
    the<Objects>().erase(object.id);
}

std::shared_ptr<Object> find_object(Id id) {
    const auto found = the<Objects>().find(id);
    return found == the<Objects>().end() ? nullptr : found->second;
}

} // namespace latecu::sim
