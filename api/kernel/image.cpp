#include "api/kernel/image.hpp"

#include "api/core/call.hpp"

#include <latecu/extent.hpp>

#include <algorithm>
#include <charconv>

namespace latecu::detail {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void refuse_image(std::string_view reason) {
    refuse("image", reason, sys::error_invalid_image);
}

/// A cubin is a 64-bit ELF file: both of its tables, and the contents of every section, must be there.
void check_cubin(std::string_view image) {
    constexpr std::uint64_t section_with_code_or_data = 1;
    if (is_host_elf(image))
        refuse_image("it is an ELF file for a CPU, not a cubin");
    require_bytes(image, field<std::uint64_t>(image, 32),
                  field<std::uint16_t>(image, 54) * field<std::uint16_t>(image, 56));
    const std::uint64_t sections = field<std::uint64_t>(image, 40);
    const std::uint64_t stride = field<std::uint16_t>(image, 58);
    const std::uint64_t count = field<std::uint16_t>(image, 60);
    require_bytes(image, sections, stride * count);
    for (std::uint64_t at = sections; at < sections + stride * count; at += stride)
        if (field<std::uint32_t>(image, at + 4) == section_with_code_or_data)
            require_bytes(image, field<std::uint64_t>(image, at + 24), field<std::uint64_t>(image, at + 32));
}

/// A fatbin is a header and then entries, each a header and a payload. The driver follows their sizes blindly.
void check_fatbin(std::string_view image) {
    constexpr std::uint64_t least_entry_header = 16;
    std::uint64_t at = field<std::uint16_t>(image, 6);
    const std::uint64_t size = field<std::uint64_t>(image, 8);
    require_bytes(image, at, size);
    for (const std::uint64_t end = at + size; at < end;) {
        const std::uint64_t header = field<std::uint32_t>(image, at + 4);
        const std::uint64_t payload = field<std::uint64_t>(image, at + 8);
        if (header < least_entry_header || header > end - at || payload > end - at - header)
            refuse_image(text("it is a damaged fatbin: the entry at byte {} does not fit", at));
        at += header + payload;
    }
}

/// Text as editors save it, in the plain ASCII that the compiler insists on.
std::string clean_ptx(std::string_view image) {
    if (image.starts_with("\xFF\xFE") || image.starts_with("\xFE\xFF"))
        refuse_image("it is UTF-16 text; save PTX as UTF-8");
    if (image.starts_with("\xEF\xBB\xBF"))
        image.remove_prefix(3);
    std::string ptx(image.substr(0, image.find('\0')));
    if (ptx.find('\n') == std::string::npos && (ptx.ends_with(".ptx") || ptx.ends_with("bin")))
        refuse_image("it looks like the name of a file; for a path, use from_file()");
    if (ptx.find(".version") == std::string::npos)
        refuse_image("it is not a cubin, a fatbin or PTX with a .version line");
    if (image.find_first_not_of('\0', ptx.size()) != std::string_view::npos)
        refuse_image(text("it is PTX with a NUL in the middle, at byte {}", ptx.size()));
    // Other letters can only be in comments and file names, where they mean nothing.
    for (std::size_t at = 0; at < ptx.size(); ++at) {
        if (ptx[at] == '\r')
            ptx[at] = ptx[at + 1] == '\n' ? ' ' : '\n';
        else if (static_cast<unsigned char>(ptx[at]) > 127)
            ptx[at] = '?';
    }
    return ptx;
}

/// The word after a directive that begins a line: "8.7" for ".version".
std::string_view directive(std::string_view ptx, std::string_view name) {
    for (std::size_t at = ptx.find(name); at != std::string_view::npos; at = ptx.find(name, at + 1)) {
        const std::string_view before = ptx.substr(0, at);
        const std::size_t last = before.find_last_not_of(" \t");
        if (last != std::string_view::npos && before[last] != '\n')
            continue;
        std::string_view rest = ptx.substr(at + name.size());
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
        return rest.substr(0, rest.find_first_not_of("0123456789._abcdefghijklmnopqrstuvwxyz"));
    }
    return "unknown";
}

/// The driver calls such PTX invalid, as it does PTX with a mistake in it.
bool targets_newer_device(const PreparedImage& image, ComputeCapability device) {
    const std::string_view target = image.kind == ImageKind::ptx ? directive(image.bytes, ".target") : "";
    int architecture = 0;
    if (target.starts_with("sm_"))
        std::from_chars(target.data() + 3, target.data() + target.size(), architecture);
    return architecture > device.major * 10 + device.minor;
}

std::string describe(const PreparedImage& image) {
    if (image.kind == ImageKind::ptx)
        return text("PTX {} for {}", directive(image.bytes, ".version"), directive(image.bytes, ".target"));
    if (image.kind == ImageKind::fatbin)
        return "a fatbin";
    // The architecture moved up a byte in the ELF flags with version 8 of the cubin ABI.
    const std::uint64_t flags = field<std::uint32_t>(image.bytes, 48);
    return text("a cubin for sm_{}", (field<std::uint8_t>(image.bytes, 8) >= 8 ? flags >> 8 : flags) & 0xff);
}

} // namespace

void require_bytes(std::string_view image, std::uint64_t offset, std::uint64_t count) {
    if (offset > image.size() || count > image.size() - offset)
        refuse_image(text("it is cut short: its header describes more than its {} bytes", image.size()));
}

bool is_host_elf(std::string_view bytes) noexcept {
    constexpr std::size_t machine_offset = 18;
    constexpr std::string_view machine_cuda = "\xBE\0"sv;
    return bytes.starts_with("\177ELF") && bytes.size() >= machine_offset + machine_cuda.size() &&
           bytes.substr(machine_offset, machine_cuda.size()) != machine_cuda;
}

PreparedImage prepare(Image image) {
    const std::string_view bytes = image.bytes();
    if (bytes.empty() || bytes == "\0"sv)
        refuse_image("it is empty");
    if (bytes.starts_with("\177ELF")) {
        check_cubin(bytes);
        return {ImageKind::cubin, std::string(bytes)};
    }
    if (bytes.starts_with("\x50\xED\x55\xBA")) {
        check_fatbin(bytes);
        return {ImageKind::fatbin, std::string(bytes)};
    }
    return {ImageKind::ptx, clean_ptx(bytes)};
}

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

void JitArguments::finish(sys::Result result, const char* function, const PreparedImage& image, Device device) const {
    const std::string log = this->log();
    if (user_log_ != nullptr)
        *user_log_ = log;
    if (result == sys::success)
        return;

    const ComputeCapability capability = device.compute_capability();
    std::string details =
        text("The image is {}; the device is sm_{}{}, and the driver (CUDA {}) takes PTX up to {}.", describe(image),
             capability.major, capability.minor, version_text(table.version()), to_string(newest_ptx(table.version())));
    if (result == sys::error_unsupported_ptx_version)
        details += " Update the driver, or build the image with an older toolkit or as a cubin.";
    else if (result == sys::error_no_binary_for_gpu || targets_newer_device(image, capability))
        details += " Build the image for this device, or as PTX for an older one.";
    if (!log.empty())
        details += " The compiler said:\n" + log;
    fail(result, function, details);
}

} // namespace latecu::detail
