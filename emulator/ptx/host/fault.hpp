// What is reported when a launch fails: the kind of fault, the source line, the thread and the memory.
#pragma once

#include "launch.hpp"

#include <optional>
#include <stdexcept>
#include <string>

namespace latecu::ptx {

/// An instruction's place in the code.
struct SourcePosition {
    /// "filters.cu:12", or "line 345 of the PTX" where the module has no line information.
    std::string text() const;

    std::string file; ///< Empty if it is unknown.
    std::uint32_t line = 0, ptx_line = 0;
    std::string inlined_from; ///< "reduce.cuh:80", if the code at `file` and `line` is a call that was inlined.
};

/// The memory that an access was meant for.
struct AccessTarget {
    std::string description; ///< "a device allocation", "shared memory".
    std::uint64_t size = 0;
    std::int64_t offset = 0; ///< Of the access; it may lie outside.
};

struct Finding {
    enum class Kind : std::uint8_t {
        unsupported,     ///< An instruction or a function that is not implemented.
        invalid_launch,  ///< The sizes or the parameters do not fit the kernel.
        illegal_address, ///< Also a bad texture handle, function pointer or pointer to `free`.
        misaligned,
        remote_access, ///< To another block's shared memory: it is out of bounds, or the block is absent.
        stack_overflow,
        out_of_memory,       ///< The host could not lend the memory that the launch has to have.
        illegal_instruction, ///< An operand's value is one that PTX forbids: barrier 16, say.
        deadlock,            ///< A barrier or a warp's collective can never complete.
        trap,
        assertion,
        budget,
        race,
        unwritten
    };

    /// All of it, in one line.
    std::string text() const;

    Kind kind{};
    std::string problem; ///< "a 4-byte write is out of bounds".
    std::string kernel;  ///< Its name in the PTX.
    std::optional<SourcePosition> place;
    std::optional<Dimensions> block, thread; ///< Indexes.
    std::optional<AccessTarget> target;
};

struct Fault : std::runtime_error {
    explicit Fault(Finding what_was_found);

    Finding finding;
};

} // namespace latecu::ptx
