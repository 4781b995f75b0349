#include "emulator/driver/kernel/jit.hpp"
#include "emulator/driver/memory/memory.hpp"
#include "emulator/ptx/syntax/facts.hpp"
#include "support/text.hpp"

namespace latecu::emulator {

Jit::Jit(unsigned count, const sys::JitOption* options, void** values) {
    require(count == 0 || (options && values), "the options are null");
    for (unsigned i = 0; i < count; ++i) {
        require(options[i] >= 0 && options[i] < sys::jit_num_options, "unknown option");
        if (options[i] == sys::jit_info_log_buffer || options[i] == sys::jit_error_log_buffer)
            (options[i] == sys::jit_info_log_buffer ? info_ : errors_).text = static_cast<char*>(values[i]);
        if (options[i] == sys::jit_info_log_buffer_size_bytes || options[i] == sys::jit_error_log_buffer_size_bytes) {
            Log& log = options[i] == sys::jit_info_log_buffer_size_bytes ? info_ : errors_;
            log.used = &values[i];
            log.capacity = static_cast<unsigned>(address_of(values[i]));
        }
        is_verbose_ |= options[i] == sys::jit_log_verbose && values[i];
    }
}

std::shared_ptr<Code> Jit::compile(std::string_view image, const Device& gpu, sys::Result if_incomplete) const {
    try {
        auto code = std::make_shared<Code>(image, gpu);
        std::string info;
        if (const ptx::Program* program = code->program()) {
            const auto undefined = ptx::undefined_names(program->module());
            if (!undefined.empty() && if_incomplete != sys::success)
                refuse(if_incomplete, detail::text("error: undefined reference to '{}'", undefined.front()));
            if (is_verbose_)
                for (const std::string& name : code->kernel_names())
                    info += detail::text("ptx info: read the entry function '{}'\n", name);
        }
        info_.write(info);
        errors_.write("");
        return code;
    } catch (const Refusal& refusal) {
        info_.write("");
        errors_.write(refusal.why);
        throw;
    }
}

void Jit::Log::write(const std::string& message) const {
    if (!text || capacity == 0)
        return;
    const std::size_t size = message.copy(text, capacity - 1);
    text[size] = '\0';
    *used = pointer_to(size);
}

} // namespace latecu::emulator
