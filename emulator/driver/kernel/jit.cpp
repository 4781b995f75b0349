// Reads JIT options, and writes the logs that they ask for.
#include "emulator/driver/kernel/jit.hpp"
#include "emulator/driver/kernel/device_runtime.hpp"
#include "emulator/driver/memory/memory.hpp"
#include "emulator/ptx/syntax/queries.hpp"
#include "support/text.hpp"

#include <cstring>

namespace latecu::emulator {
namespace {

void require_modelled(sys::JitOption option, const void* value) {
    const auto refuse_if_set = [&](sys::JitOption which, const char* why) {
        require(option != which || static_cast<unsigned>(address_of(value)) == 0, sys::error_not_supported, why);
    };
    require(option >= 0 && option < sys::jit_num_options, "unknown option");
    refuse_if_set(sys::jit_global_symbol_count, "CU_JIT_GLOBAL_SYMBOL_COUNT is not modelled");
    refuse_if_set(sys::jit_lto, "CU_JIT_LTO is not modelled");
    refuse_if_set(sys::jit_max_threads_per_block, "CU_JIT_MAX_THREADS_PER_BLOCK is not modelled");
    refuse_if_set(sys::jit_override_directive_values, "CU_JIT_OVERRIDE_DIRECTIVE_VALUES is not modelled");
}

} // namespace

JitOptions::JitOptions(unsigned count, const sys::JitOption* options, void** values) {
    require(count == 0 || (options && values), "the options are null");
    for (unsigned i = 0; i < count; ++i) {
        require_modelled(options[i], values[i]);
        if (options[i] == sys::jit_wall_time)
            wall_time_ = &values[i];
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

std::shared_ptr<CompiledImage> JitOptions::compile(const CodeImage& image, const Device& gpu,
                                                   sys::Result if_incomplete) const {
    const auto start = std::chrono::steady_clock::now();
    try {
        auto code = std::make_shared<CompiledImage>(image, gpu);
        std::string info;
        if (const ptx::Program* program = code->program()) {
            auto undefined = ptx::undefined_names(program->module());
            std::erase_if(undefined, is_device_runtime_function);
            if (!undefined.empty() && if_incomplete != sys::success)
                refuse(if_incomplete, detail::text("error: undefined reference to '{}'", undefined.front()));
            if (is_verbose_)
                for (const std::string& name : code->kernel_names())
                    info += detail::text("ptx info: read the entry function '{}'\n", name);
        }
        report(info, "", start);
        return code;
    } catch (const Refusal& refusal) {
        report("", refusal.why, start);
        throw;
    }
}

void JitOptions::report(const std::string& info, const std::string& errors,
                        std::chrono::steady_clock::time_point start) const {
    info_.write(info);
    errors_.write(errors);
    const float milliseconds =
        std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
    if (wall_time_)
        std::memcpy(static_cast<void*>(wall_time_), &milliseconds, sizeof milliseconds);
}

void JitOptions::Log::write(const std::string& message) const {
    if (!text || capacity == 0)
        return;
    const std::size_t size = message.copy(text, capacity - 1);
    text[size] = '\0';
    *used = pointer_to(size);
}

} // namespace latecu::emulator
