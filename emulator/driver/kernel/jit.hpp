// Compiling an image with the options of cuModuleLoadDataEx, cuLibraryLoadData or the linker.
#pragma once

#include "emulator/driver/kernel/compiled_image.hpp"

#include <chrono>

namespace latecu::emulator {

/// The options of a load or a link. It writes the logs and the time, accepts the options that only tune machine code,
/// and refuses those that would change what a kernel does. It points into the caller's arrays.
class JitOptions {
public:
    JitOptions() = default;
    JitOptions(unsigned count, const sys::JitOption* options, void** values);

    /// Reads an image, and logs how it went. `if_incomplete` is what an undefined name gives, unless it is success.
    /// The device runtime's functions may stay undefined.
    std::shared_ptr<CompiledImage> compile(const CodeImage& image, const Device& gpu,
                                           sys::Result if_incomplete = sys::error_invalid_ptx) const;
    bool has_outputs() const { return info_.text || errors_.text || wall_time_; }

private:
    struct Log {
        void write(const std::string& message) const;

        char* text = nullptr;
        void** used = nullptr;
        std::size_t capacity = 0;
    };

    void report(const std::string& info, const std::string& errors, std::chrono::steady_clock::time_point start) const;

    Log info_, errors_;
    void** wall_time_ = nullptr; ///< It takes a float, in milliseconds.
    bool is_verbose_ = false;
};

} // namespace latecu::emulator
