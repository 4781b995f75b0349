// Formats faults as text.
#include "fault.hpp"

namespace latecu::ptx {

std::string Dimensions::text() const {
    return '(' + std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z) + ')';
}

std::string SourcePosition::text() const {
    if (file.empty())
        return "line " + std::to_string(ptx_line) + " of the PTX";
    return file + ':' + std::to_string(line) + (inlined_from.empty() ? "" : " (inlined from " + inlined_from + ')');
}

bool is_same_line(const StackFrame& a, const StackFrame& b) {
    return a.file == b.file && (a.file.empty() ? a.ptx_line == b.ptx_line : a.line == b.line);
}

std::string Finding::text() const {
    std::string all = "kernel '" + kernel + '\'';
    if (place)
        all += " at " + place->text();
    if (block)
        all += ", block " + block->text();
    if (thread)
        all += ", thread " + thread->text();
    all += ": " + problem;
    if (target)
        all += ", at offset " + std::to_string(target->offset) + " of " + target->description + " (" +
               std::to_string(target->size) + (target->size == 1 ? " byte)" : " bytes)");
    return all;
}

Fault::Fault(Finding what_was_found) : std::runtime_error(what_was_found.text()), finding(std::move(what_was_found)) {}

} // namespace latecu::ptx
