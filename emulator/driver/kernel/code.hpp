// Images of code, and the compiler that is said to read them.
#pragma once

#include "emulator/driver/kernel/ptx.hpp"
#include "emulator/driver/memory/memory.hpp"

namespace latecu::sim {

/// The options of a load or a link. Of them all, only the logs have an effect.
class Jit {
public:
    Jit() = default;
    Jit(unsigned count, const sys::JitOption* options, void** values) {
        require(count == 0 || (options && values), "the options are null");
        for (unsigned i = 0; i < count; ++i) {
            require(options[i] >= 0 && options[i] < sys::jit_num_options, "unknown option");
            if (options[i] == sys::jit_info_log_buffer || options[i] == sys::jit_error_log_buffer)
                (options[i] == sys::jit_info_log_buffer ? info_ : errors_).text = static_cast<char*>(values[i]);
            if (options[i] == sys::jit_info_log_buffer_size_bytes ||
                options[i] == sys::jit_error_log_buffer_size_bytes) {
                Log& log = options[i] == sys::jit_info_log_buffer_size_bytes ? info_ : errors_;
                log.used = &values[i];
                log.capacity = static_cast<unsigned>(address_of(values[i]));
            }
            is_verbose_ |= options[i] == sys::jit_log_verbose && values[i];
        }
    }

    /// Calls `build`, which returns a program, and logs how it went.
    template <class Build>
    std::shared_ptr<const Program> run(Build build) const {
        try {
            auto program = std::make_shared<const Program>(build());
            std::string info;
            for (const auto& [name, signature] : program->kernels)
                info += is_verbose_ ? "ptx info: read the entry function '" + name + "'\n" : "";
            info_.write(info);
            errors_.write("");
            return program;
        } catch (const Refusal& refusal) {
            info_.write("");
            errors_.write(refusal.why);
            throw;
        }
    }

private:
    struct Log {
        void write(const std::string& message) const {
            if (!text || capacity == 0)
                return;
            const std::size_t size = message.copy(text, capacity - 1);
            text[size] = '\0';
            *used = pointer_to(size);
        }

        char* text = nullptr;
        void** used = nullptr;
        std::size_t capacity = 0;
    };

    Log info_, errors_;
    bool is_verbose_ = false;
};

/// Reads the header of a cubin or a fatbin. Gives nothing for PTX, and refuses anything else.
std::optional<Program> read_binary(const void* data);
/// Reads either that or PTX, which ends at a NUL.
Program read_image(const void* data);
/// A file's contents, with enough NULs after them for `read_image`.
std::string read_file(const char* path);
/// Refuses if the program uses something that it does not define.
void require_complete(const Program& program);
void require_runs_on(const Program& program, const Device& gpu);

} // namespace latecu::sim
