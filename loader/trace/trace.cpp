// Holds the current sink, hands it each traced call, and puts the thunks into the table while there is one.
#include <latecu/trace.hpp>

#include "loader/core/entries.hpp"
#include "loader/core/os.hpp"
#include "loader/core/table.hpp"
#include "loader/generated/parameter_data.hpp"
#include "loader/trace/sinks.hpp"
#include "loader/trace/system.hpp"
#include "loader/trace/thunks.hpp"
#include "support/environment/settings.hpp"

#include <array>
#include <chrono>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

namespace latecu::detail {

sys::Table untraced;

namespace {

using Kind = trace::Argument::Kind;

/// Guards the three variables below it, and lets one thread at a time into the sink.
std::mutex* mutex = nullptr;
trace::Sink* current_sink = nullptr;
sys::Table* loaded_table = nullptr;
bool thunks_are_installed = false;

thread_local bool inside_sink = false;

/// It is never destroyed, since calls are traced after static destructors too.
void make_mutex() noexcept {
    alignas(std::mutex) static unsigned char storage[sizeof(std::mutex)];
    mutex = new (storage) std::mutex;
}

void update_table() {
    if (!loaded_table || thunks_are_installed == (current_sink != nullptr))
        return;
    thunks_are_installed = !thunks_are_installed;
    if (thunks_are_installed) {
        untraced = *loaded_table;
        fill_with_thunks(*loaded_table);
    } else {
        *loaded_table = untraced;
    }
}

void attach(sys::Table& table) noexcept {
    const std::lock_guard lock(*mutex);
    loaded_table = &table;
    update_table();
}

/// Reads LATECU_TRACE and hooks the table, on the first call only.
void activate() noexcept {
    [[maybe_unused]] static const bool done = [] {
        make_mutex();
        // The thread that held the lock at a fork does not exist in the child.
        os::call_in_forked_child(make_mutex);
        current_sink = sink_for_setting(EnvironmentVariable(trace_setting.name).text());
        return set_table_hook(attach);
    }();
}

template <class T>
trace::Argument read_output(const trace::Argument& pointer, Kind kind) {
    T value;
    std::memcpy(&value, reinterpret_cast<const void*>(pointer.value), sizeof value);
    return {pointer.name, kind, static_cast<std::uint64_t>(value)};
}

std::optional<trace::Argument> output_of(parameter_data::Output type, const trace::Argument& first) {
    using Output = parameter_data::Output;
    switch (first.value != 0 ? type : Output::none) {
    case Output::int32:
        return read_output<std::int32_t>(first, Kind::signed_integer);
    case Output::uint32:
        return read_output<std::uint32_t>(first, Kind::unsigned_integer);
    case Output::uint64:
        return read_output<std::size_t>(first, Kind::unsigned_integer);
    case Output::address:
        return read_output<std::uintptr_t>(first, Kind::address);
    case Output::none:
        break;
    }
    return std::nullopt;
}

/// Runs before the program's own static constructors, which may call the driver already.
struct Activator {
    Activator() noexcept { activate(); }
};
#ifdef _MSC_VER
#pragma warning(suppress : 4073)
#pragma init_seg(lib)
const Activator activator;
#else
[[gnu::init_priority(101)]] const Activator activator;
#endif

} // namespace

std::int64_t now_ns() noexcept {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

sys::Result report_call(unsigned entry, std::span<const std::uint64_t> values, sys::Result result,
                        std::int64_t start_ns) noexcept {
    const std::int64_t end_ns = now_ns();
    if (inside_sink)
        return result;

    using namespace parameter_data;
    constexpr unsigned tag_mask = (1U << tag_bits) - 1;
    std::array<trace::Argument, most_arguments> arguments;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const unsigned parameter = parameters[(entries[entry] >> tag_bits) + i];
        arguments[i] = {strings + (parameter >> tag_bits), static_cast<Kind>(parameter & tag_mask), values[i]};
    }
    const auto stored = result == sys::success ? static_cast<Output>(entries[entry] & tag_mask) : Output::none;
    const trace::Call call{.function = entry_name(entry),
                           .arguments = {arguments.data(), values.size()},
                           .result = result,
                           .output = output_of(stored, arguments.front()),
                           .thread = thread_id(),
                           .start_ns = start_ns,
                           .duration_ns = end_ns - start_ns};

    const std::lock_guard lock(*mutex);
    inside_sink = true;
    if (current_sink)
        current_sink->record(call);
    inside_sink = false;
    return result;
}

} // namespace latecu::detail

latecu::trace::Sink* latecu::trace::set_sink(Sink* sink) noexcept {
    using namespace detail;
    activate();
    std::unique_lock lock(*mutex, std::defer_lock);
    if (!inside_sink)
        lock.lock();
    Sink* const previous = std::exchange(current_sink, sink);
    update_table();
    return previous;
}

/// Nothing calls this. latecu::trace's link option names it, which pulls this file out of the archive.
extern "C" void latecu_trace_anchor() {}
