// Counted references by which a graph keeps something of the program's alive.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"

#include <algorithm>

namespace latecu::emulator {

struct UserObject : Object {
    using Handle = sys::UserObject;

    void release(std::uint64_t count) {
        references -= count;
        if (references == 0) {
            add_finalizer([function = destructor, object = data] { function(object); });
            destroy(*this);
        }
    }

    sys::HostFn destructor = nullptr;
    void* data = nullptr;
    std::uint64_t references = 0;
    std::uint64_t graph_references = 0; // How many of those belong to graphs.
};

namespace {

std::shared_ptr<UserObject> get_user_object(sys::UserObject object, unsigned count) {
    require(count > 0 && count <= INT32_MAX, "the count of references is out of range");
    return get<UserObject>(object, sys::error_invalid_value);
}

// The references that are not a graph's: those that the program may release or hand over.
std::uint64_t program_references(const UserObject& object) {
    return object.references - object.graph_references;
}

} // namespace

UserObjectReference::~UserObjectReference() {
    --object->graph_references;
    object->release(1);
}

void model_user_objects(Model& cu) {
    cu.UserObjectCreate = [](sys::UserObject* out, void* data, sys::HostFn destructor, unsigned count, unsigned flags) {
        auto& result = required(out);
        require(destructor && count > 0 && flags == sys::user_object_no_destructor_sync,
                "a user object needs a destructor, a reference, and the flag that says it does not synchronise");
        const auto object = create<UserObject>(nullptr);
        object->destructor = destructor;
        object->data = data;
        object->references = count;
        result = handle(*object);
    };
    cu.UserObjectRetain = [](sys::UserObject object, unsigned count) {
        get_user_object(object, count)->references += count;
    };
    cu.UserObjectRelease = [](sys::UserObject which, unsigned count) {
        const auto object = get_user_object(which, count);
        require(count <= program_references(*object), "the program has not so many references");
        object->release(count);
    };
    cu.GraphRetainUserObject = [](sys::Graph where, sys::UserObject which, unsigned count, unsigned flags) {
        const auto graph = get_graph(where);
        const auto object = get_user_object(which, count);
        require(flags <= sys::graph_user_object_move, "unknown flags");
        if (flags & sys::graph_user_object_move)
            require(count <= program_references(*object), "the program has not so many references");
        else
            object->references += count;
        object->graph_references += count;
        for (unsigned i = 0; i < count; ++i)
            graph->user_objects.push_back(std::make_shared<UserObjectReference>(object));
    };
    cu.GraphReleaseUserObject = [](sys::Graph graph, sys::UserObject which, unsigned count) {
        const auto object = get_user_object(which, count);
        UserObjectReferences& retained = get_graph(graph)->user_objects;
        const auto first =
            std::partition(retained.begin(), retained.end(), [&](const auto& each) { return each->object != object; });
        require(count <= retained.end() - first, "the graph has not so many references");
        retained.resize(retained.size() - count);
    };
}

} // namespace latecu::emulator
