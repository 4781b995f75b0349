// The kinds of finding, with the words by which users know them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace latecu::findings {

/// A fault is what is always checked, and what no work can go on after.
enum class Kind : std::uint8_t { races, init, overruns, sync, streams, leaks, faults };

struct KindListing {
    Kind kind;
    std::string_view name, description;
};

constexpr std::array<KindListing, 7> kinds{{
    {Kind::races, "races", "A data race between the threads of one launch"},
    {Kind::init, "init", "A use of a value that was never written"},
    {Kind::overruns, "overruns", "An access that leaves its shared or local variable"},
    {Kind::sync, "sync", "A misuse of a barrier or of a warp function"},
    {Kind::streams, "streams", "Work on the same memory with nothing to order it"},
    {Kind::leaks, "leaks", "Memory or an object that was never freed"},
    {Kind::faults, "faults", "A fault, such as an access that is out of bounds"},
}};

constexpr std::string_view name_of(Kind kind) {
    return kinds[static_cast<std::size_t>(kind)].name;
}

} // namespace latecu::findings
