// The two ends of a copy, each a box of rows and slices: checking them, and moving bytes from one to the other.
#pragma once

#include "emulator/driver/memory/memory.hpp"

namespace latecu::emulator {

struct Extent {
    bool empty() const { return width == 0 || height == 0 || depth == 0; }
    std::size_t bytes() const { return width * height * depth; }

    std::size_t width, height = 1, depth = 1;
};

/// One end of a copy, as the caller gave it.
struct CopyOperand {
    sys::Memorytype type;
    sys::Deviceptr address = 0; ///< Unless it is an array.
    sys::Array array = nullptr;
    std::size_t x = 0, y = 0, z = 0;
    std::size_t pitch = 0, height = 0; ///< Either may be 0, for the least that will do.
};

struct CopyRequest {
    CopyOperand from, to;
    Extent extent;
};

/// One end of a copy, checked.
struct Box {
    bool is_pageable() const { return !allocation && !array; }
    bool on_host() const { return allocation ? allocation->on_host() : !array; }
    bool is(Allocation::Kind kind) const { return allocation && allocation->kind == kind; }

    std::byte* data;
    std::size_t pitch, slice_pitch;
    std::shared_ptr<Allocation> allocation;
    std::shared_ptr<ContextObject> array;
};

struct CheckedCopy {
    Box from, to;
    Extent extent;
};

/// A refusal says what kind of memory each end is.
CheckedCopy check_copy(const CopyRequest& request);
/// The same copy with whatever is mapped at its addresses now. It faults if nothing is.
CheckedCopy remapped(CheckedCopy copy);
/// Faults if either end has been freed.
void move_bytes(const CheckedCopy& copy);

} // namespace latecu::emulator
