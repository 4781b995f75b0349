// Reads what a PTX module declares. Instructions are checked only for having a known name, and are never run.
#pragma once

#include "emulator/driver/core/core.hpp"

#include <optional>
#include <string_view>

namespace latecu::sim {

struct Slot {
    std::size_t offset, size;
};

struct Signature {
    void add_parameter(std::size_t size, std::size_t alignment);
    std::size_t parameter_bytes() const { return slots.empty() ? 0 : slots.back().offset + slots.back().size; }

    std::vector<Slot> slots;
    std::size_t shared_bytes = 0, local_bytes = 0;
    std::size_t most_threads = SIZE_MAX;
    Xyz required_block, required_cluster; ///< Zeros if any will do.
    bool needs_cluster = false;
};

struct Variable {
    std::size_t size = 0;
    bool is_constant = false, is_managed = false;
    std::optional<std::vector<std::byte>> initial; ///< The first bytes; nothing if they hold addresses or expressions.
};

/// The contents of an image.
struct Program {
    bool is_binary = false; ///< A cubin or a fatbin, whose contents are not read.
    int target = 0;         ///< 90 for sm_90; 0 if unknown.
    bool needs_exact_target = false;
    std::map<std::string, Signature> kernels;
    std::map<std::string, Variable> variables;
    std::set<std::string> texture_references, surface_references;
    std::set<std::string> undefined; ///< What it uses and another image has to define.
};

/// Several modules may follow one another, and are then linked. A refusal's text is the compiler's log.
Program read_ptx(std::string_view text);

} // namespace latecu::sim
