// Writes the kernel that surrounds hand-written snippets of PTX.
#include "frame.hpp"

#include "support/text.hpp"

namespace differential {

using latecu::detail::text;

Frame::Frame(std::size_t blocks, std::size_t threads, std::vector<std::uint64_t> input, const std::string& variables)
    : trial_{.grid = blocks,
             .block = threads,
             .input = std::move(input),
             .results_each = blocks * threads * output_words} {
    write(".version 8.3\n.target sm_90\n.address_size 64\n" + variables);
    write(".visible .entry trial(.param .u64 input, .param .u64 output) {\n"
          ".reg .pred p<16>; .reg .b16 h<16>; .reg .b32 r<16>, thread; .reg .b64 d<16>, in, out; .reg .b128 q<16>;");
    write(text("mov.u32 r0, %ctaid.x; mov.u32 r1, %tid.x; mad.lo.u32 thread, r0, {}, r1;\n"
               "ld.param.u64 in, [input]; cvta.to.global.u64 in, in; mad.wide.u32 in, thread, {}, in;\n"
               "ld.param.u64 out, [output]; cvta.to.global.u64 out, out; mad.wide.u32 out, thread, {}, out;",
               threads, input_words * 8, output_words * 8));
}

void Frame::add(const std::string& form, const std::string& note, const std::string& code) {
    write(text("{} add.u64 out, out, {};", code, trial_.results_each * 8));
    trial_.subjects.push_back(
        {note.empty() ? form : text("{} ({})", form, note), form.substr(0, form.find('.')), !note.empty()});
}

Trial Frame::finish() {
    write("}");
    return std::move(trial_);
}

std::string register_of(unsigned bits, unsigned number) {
    return text("{}{}", bits <= 16 ? 'h' : bits == 32 ? 'r' : bits == 64 ? 'd' : 'q', number);
}

} // namespace differential
