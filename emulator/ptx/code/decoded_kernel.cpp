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
    std::vector<StackFrame> frames;
    for (; site != no_index; site = scopes[site].call) {
        Index at = sites[site]->location;
        do {
            const Location location = at == no_index ? Location{} : module->locations[at];
            at = location.inlined_at;
            StackFrame frame{.ptx_line = sites[site]->line, .is_inlined = at != no_index};
            if (!frame.is_inlined)
                frame.function = scopes[site].function->name;
            else if (location.function != no_index)
                frame.function = module->inlined_functions[location.function];
            if (location.file < module->files.size() && location.line != 0) {
                frame.file = module->files[location.file];
                frame.line = location.line;
                frame.column = location.column;
            }
            frames.push_back(std::move(frame));
        } while (at != no_index);
    }
    return frames;
}

// The name is mixed in so that a pointer from another module is refused, and not taken for one of this module's.
u64 address_of_function(const Module& module, Index function) {
    u32 hash = 0;
    for (const char letter : module.functions[function].name)
        hash = hash * 31 + static_cast<u8>(letter);
    return window::functions | u64{hash % (1 << 20)} << 36 | u64{function} << 4;
}

} // namespace latecu::ptx
