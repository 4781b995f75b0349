// ASK(function, arguments...) turns one call that works into many questions. The function is tried as it is written,
// on a new thread, beside a capture, as its per-thread variant, and with each argument in turn replaced by a bad one.
#pragma once

#include "question.hpp"
#include "scene.hpp"

#include <initializer_list>
#include <type_traits>
#include <utility>

namespace differential {

/// What decides which bad values a parameter is given.
enum class Kind { pointer, stream, integer, flags, size, enumeration, dimensions, extent, other };

template <class T>
constexpr Kind kind_of = std::is_same_v<T, cudaStream_t> ? Kind::stream
                         : std::is_pointer_v<T>          ? Kind::pointer
                         : std::is_same_v<T, int>        ? Kind::integer
                         : std::is_same_v<T, unsigned>   ? Kind::flags
                         : std::is_integral_v<T>         ? Kind::size
                         : std::is_enum_v<T>             ? Kind::enumeration
                         : std::is_same_v<T, dim3>       ? Kind::dimensions
                         : std::is_same_v<T, cudaExtent> ? Kind::extent
                                                         : Kind::other;

/// A number that is never made larger, such as the length of an array: no runtime could tell that it is wrong.
struct Count {
    std::size_t value;
};

template <class Parameter>
struct Argument {
    Argument(Count count) : value(static_cast<Parameter>(count.value)), is_count(true) {}
    template <class Given>
    Argument(Given given) : value(static_cast<Parameter>(given)) {}

    Parameter value;
    bool is_count = false;
};

/// One of the runtime's functions, with its types erased.
struct Function {
    using Address = void (*)();

    template <class... Parameters>
    Function(const char* export_name, cudaError_t (*function)(Parameters...), cudaError_t (*variant)(Parameters...))
        : name(export_name), address(reinterpret_cast<Address>(function)),
          per_thread_variant(reinterpret_cast<Address>(variant)), kinds{kind_of<Parameters>...},
          call(caller<Parameters...>(std::index_sequence_for<Parameters...>())) {}

    template <class... Parameters, std::size_t... index>
    static auto caller(std::index_sequence<index...>) {
        return [](Address function, [[maybe_unused]] void* const* values) {
            return reinterpret_cast<cudaError_t (*)(Parameters...)>(function)(
                *static_cast<Parameters*>(values[index])...);
        };
    }

    const char* name;
    Address address;
    Address per_thread_variant; ///< Null if it has none.
    std::vector<Kind> kinds;
    cudaError_t (*call)(Address function, void* const* values);
};

/// Receives the arguments once they have been evaluated, and makes the call in its own way.
struct Trial {
    template <class... Parameters>
    void operator()(cudaError_t (*)(Parameters...), std::type_identity_t<Argument<Parameters>>... arguments) const {
        void* const values[] = {&arguments.value..., nullptr};
        const bool is_count[] = {arguments.is_count..., false};
        run(values, is_count);
    }

    std::function<void(void* const* values, const bool* is_count)> run;
};

void add_trials(Questions& questions, const Function& function, const char* label, void (*call)(const Trial&));

/// Every function that has been given to ASK.
const std::vector<Function>& asked_functions();

/// Calls it with zeros, and with pointers to zeros.
cudaError_t call_with_zeros(const Function& function);

} // namespace differential

#define ASK(...) ASK_ABOUT("", __VA_ARGS__)
/// For a further call of the same function. The second macro sees the export's name, which CUDA 12's headers change.
#define ASK_ABOUT(label, ...) ASK_EXPORT(label, __VA_ARGS__)
#define ASK_EXPORT(label, function, ...)                                                                               \
    do {                                                                                                               \
        [[gnu::weak]] extern decltype(function) function##_ptsz __asm__(#function "_ptsz");                            \
        [[gnu::weak]] extern decltype(function) function##_ptds __asm__(#function "_ptds");                            \
        add_trials(questions, {#function, function, function##_ptsz ? function##_ptsz : function##_ptds}, label,       \
                   [](const Trial& trial) { trial(function __VA_OPT__(, ) __VA_ARGS__); });                            \
    } while (false)
