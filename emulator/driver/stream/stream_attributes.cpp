// The attributes of streams. They only affect a GPU's speed, so they are checked and remembered.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

sys::StreamAttrValue get_attribute(const Stream& stream, sys::StreamAttrID id) {
    if (const auto found = stream.attributes.find(id); found != stream.attributes.end())
        return found->second;
    sys::StreamAttrValue value{};
    switch (id) {
    case sys::launch_attribute_access_policy_window:
    case sys::launch_attribute_mem_sync_domain:
        break;
    case sys::launch_attribute_synchronization_policy: // None has been chosen.
        value.syncPolicy = static_cast<sys::SynchronizationPolicy>(-1);
        break;
    case sys::launch_attribute_priority:
        value.priority = stream.priority;
        break;
    case sys::launch_attribute_mem_sync_domain_map:
        value.memSyncDomainMap = {0, 1};
        break;
    default:
        refuse(sys::error_invalid_value, "streams have no such attribute");
    }
    return value;
}

void set_attribute(Stream& stream, sys::StreamAttrID id, const sys::StreamAttrValue& value) {
    get_attribute(stream, id);
    require(id != sys::launch_attribute_synchronization_policy ||
                (value.syncPolicy >= sys::sync_policy_auto && value.syncPolicy <= sys::sync_policy_blocking_sync),
            "unknown synchronization policy");
    if (id == sys::launch_attribute_priority)
        stream.priority = std::clamp(value.priority, greatest_priority, least_priority);
    else
        stream.attributes[id] = value;
}

} // namespace

void model_stream_attributes(Model& cu) {
    cu.StreamGetAttribute = [](sys::Stream stream, sys::StreamAttrID id, sys::StreamAttrValue* value) {
        required(value) = get_attribute(*get_stream(stream), id);
    };
    cu.StreamSetAttribute = [](sys::Stream stream, sys::StreamAttrID id, const sys::StreamAttrValue* value) {
        set_attribute(*get_stream(stream), id, required(value));
    };
    cu.StreamCopyAttributes = [](sys::Stream destination, sys::Stream source) {
        const auto to = get_stream(destination), from = get_stream(source);
        require(to->context == from->context, "the streams belong to different contexts");
        to->attributes = from->attributes;
        to->priority = from->priority;
    };
}

} // namespace latecu::emulator
