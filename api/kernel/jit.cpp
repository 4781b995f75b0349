// Builds the JIT compiler's option lists, and explains its failures.
#include "api/kernel/jit.hpp"

#include "api/core/call.hpp"
#include "support/image/compatibility.hpp"

#include <latecu/extent.hpp>

namespace latecu::detail {
namespace {

/// Judged by the image rather than by the result: to the driver, PTX for a newer GPU is only invalid.
std::string advice_for(sys::Result result, const ImageInfo& image, ComputeCapability gpu) {
    const CodeChoice choice = choose_code(image.entries, gpu, table.version());
    if (choice.compatibility == Compatibility::old_driver)
        return text(" Update the driver to CUDA {} or later, or build the image with an older toolkit.",
                    version_text(choice.code->oldest_cuda));
    if (result == sys::error_unsupported_ptx_version)
        return " Update the driver, or build the image with an older toolkit or as a cubin.";
    if (choice.compatibility == Compatibility::wrong_gpu || result == sys::error_no_binary_for_gpu)
        return " Build the image for this device, or as PTX for an older one.";
    return {};
}

} // namespace

JitArguments::JitArguments(const JitOptions& options) : user_log_(options.log) {
    if (options.optimization_level < 0 || options.optimization_level > 4)
        refuse("JitOptions", text("the optimization level is {}, not 0 to 4", options.optimization_level));
    if (options.max_registers < 0)
        refuse_negative_count(options.max_registers);

    constexpr std::size_t log_size = 32768;
    info_log_.resize(log_size);
    error_log_.resize(log_size);
    add(sys::jit_info_log_buffer, device_address(info_log_.data()));
    add(sys::jit_info_log_buffer_size_bytes, log_size);
    add(sys::jit_error_log_buffer, device_address(error_log_.data()));
    add(sys::jit_error_log_buffer_size_bytes, log_size);
    if (options.optimization_level != JitOptions().optimization_level)
        add(sys::jit_optimization_level, options.optimization_level);
    if (options.max_registers != 0)
        add(sys::jit_max_registers, options.max_registers);
    if (options.debug_info)
        add(sys::jit_generate_debug_info, 1);
    if (options.line_info)
        add(sys::jit_generate_line_info, 1);
    if (options.verbose)
        add(sys::jit_log_verbose, 1);
}

void JitArguments::add(sys::JitOption name, std::size_t value) {
    names_.at(count_) = name;
    values_.at(count_++) = as_pointer(value);
}

std::string JitArguments::log() const {
    std::string log = error_log_.c_str(); // NOLINT(readability-redundant-string-cstr): up to the driver's NUL
    if (!log.empty() && info_log_[0] != '\0')
        log += '\n';
    log += info_log_.c_str(); // NOLINT(readability-redundant-string-cstr)
    return log;
}

void JitArguments::finish(sys::Result result, const char* function, const ImageInfo& image, Device device) const {
    const std::string log = this->log();
    if (user_log_ != nullptr)
        *user_log_ = log;
    if (result == sys::success)
        return;

    const ComputeCapability gpu = device.compute_capability();
    std::string details = text("The image is {}; this GPU is {}, and the driver (CUDA {}) takes PTX up to {}.{}",
                               image.summary, architecture_text({gpu}), version_text(table.version()),
                               to_string(newest_ptx(table.version())), advice_for(result, image, gpu));
    if (!log.empty())
        details += " The compiler said:\n" + log;
    fail(result, function, details);
}

} // namespace latecu::detail
