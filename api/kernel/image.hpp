// Getting an image ready for the driver, and explaining why the driver would not take it.
#pragma once

#include "support/text.hpp"

#include <latecu/device.hpp>
#include <latecu/error.hpp>
#include <latecu/image.hpp>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace latecu::detail {

enum class ImageKind { ptx, cubin, fatbin };

/// An image as the driver needs it. Its functions take no size, so they would read past a truncated binary or text
/// without a NUL.
struct PreparedImage {
    ImageKind kind;
    /// Aligned, and followed by a NUL.
    std::string bytes;
};

/// Throws if the image is empty, truncated, or plainly no image at all.
PreparedImage prepare(Image image);

/// Throws if the image ends before these bytes do.
void require_bytes(std::string_view image, std::uint64_t offset, std::uint64_t count);

/// A number in a binary image.
template <class Integer>
std::uint64_t field(std::string_view image, std::uint64_t offset) {
    require_bytes(image, offset, sizeof(Integer));
    Integer value = 0;
    std::memcpy(&value, image.data() + offset, sizeof value);
    return value;
}

/// Whether the bytes begin an ELF file for a CPU.
bool is_host_elf(std::string_view bytes) noexcept;

/// Does something with one image, and puts its name in front of any error.
template <class Action>
auto about(const std::string& name, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw Error(error.code(), error.function(), text("{}: {}", name, error.what()));
    }
}

/// The whole of a file, whose path is UTF-8.
std::string read_image_file(const std::string& path);

/// JitOptions as the driver's two lists, with room for its logs.
class JitArguments {
public:
    explicit JitArguments(const JitOptions& options);
    JitArguments(const JitArguments&) = delete;
    JitArguments& operator=(const JitArguments&) = delete;

    unsigned count() const noexcept { return count_; }
    sys::JitOption* names() noexcept { return names_.data(); }
    void** values() noexcept { return values_.data(); }

    /// What the driver has written to its logs, errors first.
    std::string log() const;

    /// Ends a call that took these arguments: passes the log on, and for a failure throws with all that explains it.
    void finish(sys::Result result, const char* function, const PreparedImage& image, Device device) const;

private:
    static constexpr std::size_t capacity = 9; ///< All that the constructor can add.

    void add(sys::JitOption name, std::size_t value);

    std::string* user_log_;
    std::string info_log_;
    std::string error_log_;
    std::array<sys::JitOption, capacity> names_{};
    std::array<void*, capacity> values_{};
    unsigned count_ = 0;
};

} // namespace latecu::detail
