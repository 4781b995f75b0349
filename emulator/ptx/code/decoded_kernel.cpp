// Maps ops back to source lines, and gives functions their addresses.
#include "decoded_kernel.hpp"

namespace latecu::ptx {

SourcePosition place_of(const Module& module, const Instruction& instruction) {
    SourcePosition place{.ptx_line = instruction.line};
    for (Index at = instruction.location; at != no_index; at = module.locations[at].inlined_at) {
        const Location& location = module.locations[at];
        if (location.file >= module.files.size() || location.line == 0)
            continue;
        if (place.inlined_from.empty() && !place.file.empty())
            place.inlined_from = place.text();
        place.file = module.files[location.file];
        place.line = location.line;
    }
    return place;
}

SourcePosition DecodedKernel::place(Site site) const {
    return place_of(*module, *sites[site]);
}

std::vector<StackFrame> DecodedKernel::stack(Site site) const {
    const SourcePosition at = place(site);
    return {{.function = name(), .file = at.file, .line = at.line, .ptx_line = at.ptx_line}};
}

// The name is mixed in so that a pointer from another module is refused, and not taken for one of this module's.
u64 address_of_function(const Module& module, Index function) {
    u32 hash = 0;
    for (const char letter : module.functions[function].name)
        hash = hash * 31 + static_cast<u8>(letter);
    return window::functions | u64{hash % (1 << 20)} << 36 | u64{function} << 4;
}

} // namespace latecu::ptx
