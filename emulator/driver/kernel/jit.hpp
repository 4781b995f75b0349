#pragma once

#include "emulator/driver/kernel/code.hpp"

namespace latecu::emulator {

/// The options of a load or a link. Of them all, only the logs have an effect.
class Jit {
public:
    Jit() = default;
    Jit(unsigned count, const sys::JitOption* options, void** values);

    /// Reads an image, and logs how it went. `if_incomplete` is what an undefined name gives, unless it is success.
    std::shared_ptr<Code> compile(std::string_view image, const Device& gpu,
                                  sys::Result if_incomplete = sys::error_invalid_ptx) const;

private:
    struct Log {
        void write(const std::string& message) const;

        char* text = nullptr;
        void** used = nullptr;
        std::size_t capacity = 0;
    };

    Log info_, errors_;
    bool is_verbose_ = false;
};

} // namespace latecu::emulator
