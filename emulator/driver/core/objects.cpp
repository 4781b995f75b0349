#include "emulator/driver/core/objects.hpp"

namespace latecu::emulator {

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

} // namespace latecu::emulator
