#include "emulator/driver/kernel/findings.hpp"
#include "emulator/driver/memory/memory.hpp"
#include "support/demangle.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

// The error that a GPU gives. What would hang a GPU gives a timeout, and what a GPU would not notice gives a launch
// failure.
sys::Result code_for(ptx::Finding::Kind kind) {
    using Kind = ptx::Finding::Kind;
    switch (kind) {
    case Kind::unsupported:
        return sys::error_not_supported;
    case Kind::invalid_launch:
        return sys::error_launch_out_of_resources;
    case Kind::illegal_address:
    case Kind::stack_overflow:
        return sys::error_illegal_address;
    case Kind::out_of_memory:
        return sys::error_out_of_memory;
    case Kind::misaligned:
        return sys::error_misaligned_address;
    case Kind::illegal_instruction:
        return sys::error_illegal_instruction;
    case Kind::assertion:
        return sys::error_assert;
    case Kind::deadlock:
    case Kind::budget:
        return sys::error_launch_timeout;
    default:
        return sys::error_launch_failed;
    }
}

// A finding quotes kernels and variables as the PTX names them.
std::string in_source_names(std::string text) {
    for (std::size_t start = 0; (start = text.find("'_Z", start)) != text.npos;) {
        ++start;
        const std::size_t size = text.find('\'', start) - start;
        text.replace(start, size, detail::demangle(text.substr(start, size)));
    }
    return text;
}

Finding::Kind kind_for(ptx::Finding::Kind kind) {
    using Kind = ptx::Finding::Kind;
    switch (kind) {
    case Kind::race:
    case Kind::early_read:
        return Finding::Kind::races;
    case Kind::unwritten:
    case Kind::absent_lane:
        return Finding::Kind::init;
    case Kind::overrun:
        return Finding::Kind::overruns;
    case Kind::split_barrier:
    case Kind::warp_mask:
        return Finding::Kind::sync;
    default:
        return Finding::Kind::faults;
    }
}

// nvcc puts a file's static functions into a namespace with a made-up name.
std::string function_name(const std::string& symbol) {
    std::string name = detail::demangle(symbol);
    if (const std::size_t start = name.find("_INTERNAL_"), end = name.find("::", start); end != name.npos)
        name.erase(start, end + 2 - start);
    return name;
}

void add_memory(Finding& finding, sys::Deviceptr address) {
    const auto memory = find_allocation(address);
    if (!memory)
        return;
    finding.sides.push_back({.label = "the allocation", .host = memory->created_at, .is_context = true});
    if (!memory->is_usable())
        finding.sides.push_back({.label = "the free", .host = memory->destroyed_at, .is_context = true});
}

} // namespace

std::vector<Frame> kernel_frames(std::span<const ptx::StackFrame> stack) {
    std::vector<Frame> frames;
    for (const ptx::StackFrame& frame : stack)
        frames.push_back({function_name(frame.function), frame.file, frame.line,
                          ptx::SourcePosition{.ptx_line = frame.ptx_line}.text()});
    return frames;
}

Finding translate(const ptx::Finding& found, HostStack launch) {
    Finding finding{.kind = kind_for(found.kind),
                    .message = in_source_names(found.text()),
                    .count = found.count,
                    .code = code_for(found.kind)};
    const std::string kernel = detail::demangle(found.kernel);
    finding.sides.push_back({"in the kernel", kernel, kernel_frames(found.stack)});
    if (found.other && !std::ranges::equal(found.stack, found.other->stack, ptx::is_same_line))
        finding.sides.push_back({found.other->role, kernel, kernel_frames(found.other->stack)});
    finding.sides.push_back({.label = "the launch", .kernel = kernel, .host = launch, .is_context = true});
    if (found.target)
        add_memory(finding, found.target->address);
    return finding;
}

} // namespace latecu::emulator
