#include "trials.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

namespace differential {
namespace {

struct BadValue {
    template <class T>
    BadValue(Kind for_kind, const char* its_name, const T& value)
        : kind(for_kind), name(its_name), bytes(reinterpret_cast<const char*>(&value), sizeof value) {}

    Kind kind;
    std::string name;
    std::string bytes;
};

constexpr std::size_t huge = std::size_t{1} << 50;

const BadValue bad_values[] = {
    {Kind::pointer, "null", static_cast<void*>(nullptr)},
    {Kind::stream, "null", static_cast<void*>(nullptr)},
    {Kind::integer, "negative", -3},
    {Kind::integer, "huge", 1 << 30},
    {Kind::flags, "zero", 0U},
    {Kind::flags, "huge", 1U << 30},
    {Kind::size, "zero", std::size_t{0}},
    {Kind::size, "huge", huge},
    {Kind::enumeration, "unknown", 999},
    {Kind::dimensions, "zero", dim3(0)},
    {Kind::dimensions, "huge", dim3(1, 70'000)},
    {Kind::extent, "zero", cudaExtent{0, 1, 1}},
    {Kind::extent, "huge", cudaExtent{huge, 1, 1}},
};

std::vector<Function> functions;

/// Gives the call's code, and then the last error if that is another.
void call_and_answer(Answer& answer, const Function& function, Function::Address address, void* const* values) {
    const cudaError_t code = function.call(address, values);
    answer << code;
    if (const cudaError_t last = cudaGetLastError(); last != code)
        answer << "last" << last;
}

/// Adds whether the call gave the thread a context.
void call_on_new_thread(Answer& answer, const Function& function, void* const* values) {
    std::thread([&] {
        call_and_answer(answer, function, function.address, values);
        answer << (current_context() != nullptr ? "bound" : "unbound");
    }).join();
}

/// Adds whether the capture of another stream came through.
void call_beside_capture(Answer& answer, const Function& function, void* const* values) {
    static const cudaStream_t captured = new_stream();
    must(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    call_and_answer(answer, function, function.address, values);
    answer << cudaStreamEndCapture(captured, unread);
}

/// A capture of the thread's stream shows where the work went: its end and its nodes are added.
void call_per_thread_variant(Answer& answer, const Function& function, void* const* values) {
    for (std::size_t index = 0; index < function.kinds.size(); ++index)
        if (function.kinds[index] == Kind::stream)
            *static_cast<cudaStream_t*>(values[index]) = nullptr;
    must(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
    call_and_answer(answer, function, function.per_thread_variant, values);
    cudaGraph_t captured = nullptr;
    answer << cudaStreamEndCapture(cudaStreamPerThread, &captured) << (captured != nullptr ? node_count(captured) : 0);
}

void call_as_written(Answer& answer, const Function& function, void* const* values) {
    call_and_answer(answer, function, function.address, values);
}

} // namespace

void add_trials(Questions& questions, const Function& function, const char* label, void (*call)(const Trial&)) {
    const std::string name = function.name + std::string(*label != 0 ? " " : "") + label;
    if (*label == 0)
        functions.push_back(function);
    const auto add = [&](const std::string& how, auto run) {
        questions.add(name + how, [=](Answer& answer) {
            must(cudaSetDevice(0));
            call({[&](void* const* values, const bool* is_count) { run(answer, values, is_count); }});
        });
    };
    const auto add_setting = [&](const char* how, void (*run)(Answer&, const Function&, void* const*)) {
        add(how, [=](Answer& answer, void* const* values, const bool*) { run(answer, function, values); });
    };
    add_setting("", call_as_written);
    add_setting(" on a new thread", call_on_new_thread);
    add_setting(" beside a capture", call_beside_capture);
    if (function.per_thread_variant != nullptr)
        add_setting(" per thread", call_per_thread_variant);

    for (std::size_t index = 0; index < function.kinds.size(); ++index) {
        for (const BadValue& bad : bad_values) {
            if (bad.kind != function.kinds[index])
                continue;
            add(" with #" + std::to_string(index + 1) + ' ' + bad.name,
                [=, &bad](Answer& answer, void* const* values, const bool* is_count) {
                    if ((is_count[index] && bad.name != "zero") ||
                        std::memcmp(values[index], bad.bytes.data(), bad.bytes.size()) == 0)
                        return;
                    std::memcpy(values[index], bad.bytes.data(), bad.bytes.size());
                    call_as_written(answer, function, values);
                });
        }
    }
}

const std::vector<Function>& asked_functions() {
    return functions;
}

cudaError_t call_with_zeros(const Function& function) {
    std::vector<void*> values;
    for (const Kind kind : function.kinds)
        values.push_back(kind == Kind::pointer ? static_cast<void*>(kept<void*>(unread)) : unread);
    return function.call(function.address, values.data());
}

} // namespace differential
