// Has the compiler compare every type, field, value and signature of latecu::sys with NVIDIA's headers.
#include "tests/harness/test.hpp"

#include <latecu/sys/table.hpp>

// With these, the headers declare every export under its own name.
#define __CUDA_API_VERSION_INTERNAL
#define __CUDA_API_VERSION_INTERNAL_ODR
#include <cudaEGLTypedefs.h>
#include <cudaGLTypedefs.h>
#include <cudaProfilerTypedefs.h>
#include <cudaTypedefs.h>
#include <cudaVDPAUTypedefs.h>

#include <cstddef>
#include <type_traits>

namespace {

namespace sys = latecu::sys;

// Rebuilds one of NVIDIA's types from our enums and structs. Numbers and handles must be the very same types.
template <class T>
struct Translate : std::type_identity<T> {};
template <class T>
using Ours = typename Translate<T>::type;
template <class T>
struct Translate<T*> : std::type_identity<Ours<T>*> {};
template <class T>
struct Translate<const T> : std::type_identity<const Ours<T>> {};
template <class T, std::size_t N>
struct Translate<T[N]> : std::type_identity<Ours<T>[N]> {};
template <class R, class... Args>
struct Translate<R(Args...)> : std::type_identity<Ours<R>(Ours<Args>...)> {};

template <class Theirs, class Mine>
constexpr bool matches = std::is_same_v<Ours<Theirs>, Mine>;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define LATECU_TYPE(theirs, ours)                                                                                      \
    template <>                                                                                                        \
    struct Translate<theirs> : std::type_identity<sys::ours> {};                                                       \
    static_assert(sizeof(theirs) == sizeof(sys::ours) && alignof(theirs) == alignof(sys::ours));
#define LATECU_ALIAS(theirs, ours) static_assert(matches<theirs, sys::ours>);
#define LATECU_GROUP(theirs, ours, path)                                                                               \
    static_assert(offsetof(theirs, path) == offsetof(sys::ours, path));                                                \
    static_assert(sizeof(theirs{}.path) == sizeof(sys::ours{}.path));
#define LATECU_FIELD(theirs, ours, path)                                                                               \
    LATECU_GROUP(theirs, ours, path) static_assert(matches<decltype(theirs{}.path), decltype(sys::ours{}.path)>);
#define LATECU_VALUE(theirs, ours) static_assert(static_cast<long long>(theirs) == static_cast<long long>(sys::ours));
#define LATECU_FUNCTION(theirs, ours, dated_typedef)                                                                   \
    static_assert(matches<decltype(&theirs), decltype(sys::Table::ours)>);                                             \
    static_assert(matches<dated_typedef, decltype(sys::Table::ours)>);
// A pointer made from a number is not a constant expression.
#define LATECU_POINTER(theirs, ours)                                                                                   \
    TEST_CASE(#theirs) {                                                                                               \
        CHECK(theirs == sys::ours());                                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

#include "tests/nvidia/generated/facts.inc"

// The comparison can fail.
static_assert(!matches<decltype(&cuMemFree), decltype(sys::Table::MemFree_v2)>);
static_assert(!matches<CUDA_MEMCPY2D, sys::Memcpy3d>);

// A 32-bit export would cut a pointer in half, so the table must not offer one.
template <class Table>
constexpr bool offers_bare_free = requires { &Table::MemFree; };
static_assert(!offers_bare_free<sys::Table>);
static_assert(sizeof(sys::Table) == sys::entry_count * sizeof(void (*)()));

} // namespace
