// Calls every export through the drop-in, or only the one named, with arguments that all differ.
// For each it prints the name, the result, and the result that the recording driver should have given.
#include "tests/loader/dropin/digest.hpp"

#include <latecu/sys/table.hpp>

#include <cstdio>

#define LATECU_ENTRY(name, since, parameters, ...) extern "C" sys::Result cu##name parameters;
#include "tests/loader/dropin/every_export.inc"

namespace {

const char* only = nullptr;

// What pointers lead to, since a few of the functions that stand in for a missing driver write a result.
constexpr std::size_t most_arguments = 16;
void* targets[most_arguments];
std::size_t arguments_made = 0;

void make_up(void* argument, std::size_t size, bool is_pointer) {
    static unsigned char next_byte = 0;
    if (is_pointer) {
        void* target = std::memset(&targets[arguments_made++ % most_arguments], filler, sizeof(void*));
        std::memcpy(argument, &target, size);
        return;
    }
    for (std::size_t i = 0; i < size; ++i)
        static_cast<unsigned char*>(argument)[i] = next_byte += 37;
}

template <class... Args>
void call(const char* name, sys::Result (*function)(Args...), std::type_identity_t<Args>... arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are meant
    (make_up(&arguments, sizeof(Args), std::is_pointer_v<Args>), ...);
    std::printf("%s %d %d\n", name, function(arguments...), Digest(name)(arguments...));
}

template <class... Args>
void visit(const char* name, sys::Result (*function)(Args...)) {
    if (!only || std::strcmp(only, name) == 0)
        call(name, function, Args{}...);
}

} // namespace

int main(int argc, char** argv) {
    only = argc > 1 ? argv[1] : nullptr;
#define LATECU_ENTRY(name, ...) visit("cu" #name, cu##name);
#include "tests/loader/dropin/every_export.inc"
}
