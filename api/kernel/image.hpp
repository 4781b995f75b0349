// Getting an image ready for the driver.
#pragma once

#include "support/image/code_object.hpp"
#include "support/text.hpp"

#include <latecu/error.hpp>
#include <latecu/image.hpp>

#include <string>
#include <vector>

namespace latecu::detail {

/// An image as the driver needs it. Its functions take no size, so they would read past a truncated binary or text
/// without a NUL. The caller's bytes are used where they will do, and must outlive this.
class PreparedImage {
public:
    /// Throws if the image is empty, damaged, or plainly no image at all.
    explicit PreparedImage(Image image);

    ImageKind kind() const noexcept { return kind_; }
    /// Aligned if they are binary, and with a final NUL if they are text.
    std::string_view bytes() const noexcept { return copy_.empty() ? source_ : copy_; }
    const std::vector<CodeObject>& code() const noexcept { return code_; }
    ImageInfo contents() const;

private:
    std::string_view source_;
    ImageKind kind_;
    std::vector<CodeObject> code_;
    std::string copy_;
};

/// Throws the Error for what a reader found.
[[noreturn]] void refuse_image(const BadImage& fault);

/// Whether the bytes begin an object file or an archive: device code inside host code, which only the linker takes.
std::optional<sys::JitInputType> host_container(std::string_view bytes) noexcept;

/// Does something with one image, and puts its name in front of any error.
template <class Action>
auto with_name_in_errors(const std::string& name, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw Error(error.code(), error.function(), text("{}: {}", name, error.what()));
    }
}

/// The whole of a file, whose path is UTF-8. One that is too large, or does not begin as any code does, is refused
/// unread.
std::string read_image_file(const std::string& path);

} // namespace latecu::detail
