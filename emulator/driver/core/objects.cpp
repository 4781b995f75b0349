// The table of handles, and the tree of objects.
#include "emulator/driver/core/objects.hpp"

namespace latecu::emulator {

void assign_handle(const std::shared_ptr<Object>& object, Object* parent, Owner owner) {
    static Id last = 0x1000; // Clear of the special stream handles.
    require(!parent || parent->alive, sys::error_context_is_destroyed, "another thread destroyed the object in use");
    object->id = last += 0x10;
    object->alive = true;
    object->created_by = owner == Owner::program ? this_call().function : nullptr;
    object->created_at = owner == Owner::program ? current_host_stack() : nullptr;
    object->parent = parent;
    if (parent)
        parent->children.insert(object->id);
    singleton<Objects>().emplace(object->id, object);
}

void destroy_children(Object& object) {
    while (!object.children.empty())
        destroy(*find_object(*object.children.rbegin()));
}

// Child graphs can make the tree as deep as a program likes, so this keeps its own stack.
void destroy(Object& object) {
    if (!object.alive)
        return;
    object.alive = false;
    std::vector<std::shared_ptr<Object>> ancestors;
    for (std::shared_ptr<Object> dying = object.shared_from_this();;) {
        while (!dying->children.empty()) {
            ancestors.push_back(dying);
            dying = find_object(*dying->children.rbegin());
            dying->alive = false;
        }
        if (dying->created_at)
            dying->destroyed_at = current_host_stack();
        dying->on_destroy();
        if (dying->parent)
            dying->parent->children.erase(dying->id);
        dying->parent = nullptr;
        singleton<Objects>().erase(dying->id);
        if (ancestors.empty())
            return;
        dying = std::move(ancestors.back());
        ancestors.pop_back();
    }
}

std::shared_ptr<Object> find_object(Id id) {
    const auto found = singleton<Objects>().find(id);
    return found == singleton<Objects>().end() ? nullptr : found->second;
}

} // namespace latecu::emulator
