// What is reported of a mistake in a launch: its kind, the source line, the thread and the memory.
#pragma once

#include "launch.hpp"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace latecu::ptx {

/// An instruction's place in the code.
struct SourcePosition {
    /// "filters.cu:12", or "line 345 of the PTX" where the module has no line information.
    std::string text() const;

    std::string file; ///< Empty if it is unknown.
    std::uint32_t line = 0, ptx_line = 0;
    std::string inlined_from; ///< "reduce.cuh:80", if the code at `file` and `line` is a call that was inlined.
};

/// A function on a call stack, and the line that it has reached.
struct StackFrame {
    std::string function; ///< Its name in the PTX. Empty for an inlined one that the module does not name.
    std::string file;     ///< Empty where the module has no line information.
    std::uint32_t line = 0, column = 0, ptx_line = 0;
    bool is_inlined = false; ///< Whether the compiler has inlined it into the next frame.
};

/// Compares source lines, or the PTX's where there are none.
bool is_same_line(const StackFrame& a, const StackFrame& b);

/// A second instruction that has a part in a finding.
struct OtherSide {
    std::string role; ///< "the earlier write", "the use", "the copy".
    SourcePosition place;
    std::vector<StackFrame> stack;
    Dimensions block, thread; ///< Indexes.
};

/// The memory that an access was meant for.
struct AccessTarget {
    std::string description; ///< "a device allocation", "shared memory".
    std::uint64_t size = 0;
    std::int64_t offset = 0;   ///< Of the access; it may lie outside.
    std::uint64_t address = 0; ///< Where it starts, if it is in global memory, and otherwise 0.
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

        // The checks find the rest. A launch goes on past them, and Execution::findings lists them.

        race,
        unwritten,     ///< A value from memory that was never written is used.
        overrun,       ///< An access leaves its shared or local variable.
        early_read,    ///< An asynchronous copy has yet to deliver what is read.
        split_barrier, ///< The lanes of a warp are at two different aligned barriers.
        warp_mask,     ///< A warp function's mask leaves out its caller.
        absent_lane    ///< A value that was shuffled from a lane that took no part is used.
    };

    /// All of it, in one line.
    std::string text() const;
    /// Whether it has a place, but the module does not say which source line that is.
    bool lacks_line_information() const { return place && place->file.empty(); }

    Kind kind{};
    std::string problem; ///< "a 4-byte write is out of bounds".
    std::string kernel;  ///< Its name in the PTX.
    std::optional<SourcePosition> place;
    std::optional<Dimensions> block, thread; ///< Indexes.
    std::optional<AccessTarget> target;
    /// The innermost frame is first. The stack of an instruction that ran earlier, such as the other side of a race,
    /// may end before it reaches the kernel.
    std::vector<StackFrame> stack;
    std::optional<OtherSide> other; ///< `problem` names it too.
    std::uint64_t count = 1;        ///< How often threads made the mistake at this place. The rest describes the first.
};

/// A finding that ends its launch.
struct Fault : std::runtime_error {
    explicit Fault(Finding what_was_found);

    Finding finding;
};

} // namespace latecu::ptx
