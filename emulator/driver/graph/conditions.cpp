#include "emulator/driver/graph/conditions.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"

#include <atomic>

namespace latecu::emulator {
namespace {

// Each body is a graph, so a wild count would take all the host's memory.
constexpr unsigned max_cases = 1 << 16;

struct Conditions : std::map<sys::GraphConditionalHandle, std::weak_ptr<Condition>> {};

std::atomic_ref<std::uint32_t> word_in(const Allocation& allocation) {
    return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(allocation.storage.get()));
}

std::shared_ptr<Condition> get_condition(sys::GraphConditionalHandle handle) {
    const auto found = singleton<Conditions>().find(handle);
    require(found != singleton<Conditions>().end(), "the conditional handle is null, or its graph has been destroyed");
    return found->second.lock();
}

unsigned max_bodies(sys::GraphConditionalNodeType type) {
    switch (type) {
    case sys::graph_cond_type_if:
        return 2;
    case sys::graph_cond_type_while:
        return 1;
    case sys::graph_cond_type_switch:
        return max_cases;
    default:
        refuse(sys::error_invalid_value, "unknown type of conditional node");
    }
}

} // namespace

Condition::Condition(const std::shared_ptr<Context>& context, std::optional<std::uint32_t> initial_value)
    : word_(add_allocation(Allocation::plain, context, nullptr, Owner::driver, make_zeros(sizeof(std::uint32_t)),
                           sizeof(std::uint32_t))),
      initial_value_(initial_value) {}

Condition::~Condition() {
    if (word_->alive) // Otherwise the driver is being unloaded.
        singleton<Conditions>().erase(handle());
    destroy(*word_);
}

std::uint32_t Condition::value() const {
    return word_in(*word_).load(std::memory_order_relaxed);
}

void Condition::start_launch() const {
    if (initial_value_)
        word_in(*word_).store(*initial_value_, std::memory_order_relaxed);
}

std::optional<std::size_t> Conditional::choose() const {
    const std::uint32_t value = condition->value();
    const std::size_t body = given.type == sys::graph_cond_type_switch ? value : value != 0 ? 0 : 1;
    return body < given.size ? std::optional(body) : std::nullopt;
}

Work conditional_work(const sys::ConditionalNodeParams& params) {
    get_context(params.ctx);
    require(params.size > 0 && params.size <= max_bodies(params.type),
            "an if has 1 or 2 bodies, a while 1, and a switch from 1 to 65536");
    const auto condition = get_condition(params.handle);
    require(!condition->has_node(), "another node has the conditional handle");
    return {.type = sys::graph_node_type_conditional,
            .label = "conditional",
            .fixed = {static_cast<std::uint64_t>(params.type), params.size},
            .params = std::make_shared<NodeParams>(Conditional{condition, params})};
}

void model_conditions(Model& cu) {
    cu.GraphConditionalHandleCreate = [](sys::GraphConditionalHandle* out, sys::Graph which, sys::Context context,
                                         unsigned value, unsigned flags) {
        auto& result = required(out);
        const auto graph = get_graph(which);
        require(flags <= sys::graph_cond_assign_default, "unknown flags");
        const auto condition =
            std::make_shared<Condition>(get_context(context), flags != 0 ? std::optional(value) : std::nullopt);
        graph->conditions.push_back(condition);
        graph->set_outwards(&Graph::has_conditions);
        result = condition->handle();
        singleton<Conditions>()[result] = condition;
    };
}

} // namespace latecu::emulator
