// Checks an image, and copies it where the driver could not read it as it is.
#include "api/kernel/image.hpp"

#include "api/core/call.hpp"
#include "support/image/compatibility.hpp"
#include "support/image/cubin.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

bool is_rejected_by_jit(char letter) {
    return letter == '\r' || static_cast<unsigned char>(letter) > 127;
}

/// Text as editors save it, in the plain ASCII that the compiler insists on.
std::string clean_ptx(std::string_view saved) {
    std::string ptx(saved);
    ptx += '\0';
    // Other letters can only be in comments and file names, where they mean nothing.
    for (std::size_t at = 0; at < saved.size(); ++at)
        if (is_rejected_by_jit(ptx[at]))
            ptx[at] = ptx[at] != '\r' ? '?' : ptx[at + 1] == '\n' ? ' ' : '\n';
    return ptx;
}

} // namespace

PreparedImage::PreparedImage(Image image) : source_(image.bytes()), kind_(kind_of(source_)) {
    try {
        code_ = read_image(source_);
    } catch (const BadImage& fault) {
        refuse_image(fault);
    }

    if (kind_ == ImageKind::ptx) {
        const std::string_view ptx = code_.front().bytes;
        if (source_.ends_with('\0') && std::none_of(ptx.begin(), ptx.end(), is_rejected_by_jit))
            source_ = {ptx.data(), ptx.size() + 1};
        else
            copy_ = clean_ptx(ptx);
    } else if (reinterpret_cast<std::uintptr_t>(source_.data()) % alignof(std::uint64_t) != 0) {
        copy_ = source_;
    }
}

ImageInfo PreparedImage::contents() const {
    return {{code_.begin(), code_.end()}, describe_image(kind_, code_), {}};
}

void refuse_image(const BadImage& fault) {
    refuse("image", fault.what(), sys::error_invalid_image);
}

std::optional<sys::JitInputType> host_container(std::string_view bytes) noexcept {
    if (bytes.starts_with("!<arch>\n"))
        return sys::jit_input_library;
    const bool coff_for_x64 = bytes.starts_with("\x64\x86");
    if (coff_for_x64 || is_host_elf(bytes))
        return sys::jit_input_object;
    return std::nullopt;
}

} // namespace latecu::detail
