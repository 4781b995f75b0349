// The thunks pass arguments on as machine words. This holds them to the real signature of every entry.
#include "loader/trace/thunks.hpp"
#include "tests/harness/test.hpp"

#include <latecu/driver.hpp>
#include <latecu/trace.hpp>

#include <array>
#include <bit>

#include <random>

using namespace latecu;

namespace {

using Kind = trace::Argument::Kind;

/// An argument as the test sees it, independently of the generator and the thunks.
struct Value {
    std::string bytes;
    std::uint64_t word;
    bool (*kind_fits)(Kind);
};

std::vector<Value> arrived;
std::mt19937 random_bytes(4);

template <class T>
bool kind_fits(Kind kind) {
    if constexpr (std::is_same_v<T, const char*>)
        return kind == Kind::text;
    else if constexpr (std::is_pointer_v<T>)
        return kind == Kind::address;
    else if constexpr (std::is_floating_point_v<T>)
        return kind == Kind::real;
    else if constexpr (std::is_class_v<T>)
        return kind == Kind::structure;
    else if constexpr (std::is_enum_v<T> || std::is_signed_v<T>)
        return kind == Kind::signed_integer;
    else
        return kind == Kind::unsigned_integer || (std::is_same_v<T, sys::Deviceptr> && kind == Kind::address);
}

template <class T>
void note(std::vector<Value>& values, const T& value) {
    std::uint64_t word = 0;
    if constexpr (std::is_pointer_v<T>)
        word = reinterpret_cast<std::uintptr_t>(value);
    else if constexpr (std::is_floating_point_v<T>)
        word = std::bit_cast<std::uint64_t>(double{value});
    else if constexpr (!std::is_class_v<T>)
        word = static_cast<std::uint64_t>(value);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a handle, and its own bytes are wanted.
    values.push_back({std::string(reinterpret_cast<const char*>(&value), sizeof(T)), word, kind_fits<T>});
}

/// The top bit of each byte is set, which shows up a value that was cut short or extended wrongly.
template <class T>
T arbitrary() {
    std::array<unsigned char, sizeof(T)> bytes; // NOLINT(bugprone-sizeof-expression)
    for (unsigned char& byte : bytes)
        byte = static_cast<unsigned char>(0x80 + random_bytes() % 0x70);
    return std::bit_cast<T>(bytes);
}

/// It fails, since after a success tracing would read through the first argument.
template <class... Args>
sys::Result receive(Args... arguments) {
    (note(arrived, arguments), ...);
    return sys::error_not_ready;
}

template <class... Args>
sys::Result send(std::vector<Value>& sent, sys::Result (*thunk)(Args...), Args... arguments) {
    (note(sent, arguments), ...);
    return thunk(arguments...);
}

template <class... Args>
sys::Result exercise(std::vector<Value>& sent, sys::Result (*thunk)(Args...), sys::Result (*&target)(Args...)) {
    target = receive<Args...>;
    return send<Args...>(sent, thunk, arbitrary<Args>()...);
}

struct LastCall : trace::Sink {
    void record(const trace::Call& call) noexcept override {
        function = call.function;
        arguments.assign(call.arguments.begin(), call.arguments.end());
    }

    std::string function;
    std::vector<trace::Argument> arguments;
};

void compare(const std::string& function, const std::string& names, sys::Result result, std::vector<Value>& sent,
             const LastCall& traced) {
    CAPTURE(function);
    CHECK(result == sys::error_not_ready);
    CHECK(traced.function == function);
    REQUIRE(arrived.size() == sent.size());
    REQUIRE(traced.arguments.size() == sent.size());
    std::string traced_names;
    for (std::size_t i = 0; i < sent.size(); ++i) {
        CAPTURE(i);
        CHECK(arrived[i].bytes == sent[i].bytes);
        CHECK(traced.arguments[i].value == sent[i].word);
        CHECK(sent[i].kind_fits(traced.arguments[i].kind));
        traced_names.append(i == 0 ? "" : ", ").append(traced.arguments[i].name);
    }
    CHECK(traced_names == names);
    arrived.clear();
    sent.clear();
}

} // namespace

TEST_CASE("every thunk delivers its arguments and result unchanged, and reports them under their names") {
    if (!test::isolated())
        return;
    static LastCall traced;
    const Driver& thunks = driver();
    trace::set_sink(&traced);
    std::vector<Value> sent;
#define LATECU_ENTRY(name, since, parameters, arguments, parameter_names)                                              \
    compare("cu" #name, parameter_names, exercise(sent, thunks.name, detail::untraced.name), sent, traced);
#include "support/generated/entries.inc"
#undef LATECU_ENTRY
}
