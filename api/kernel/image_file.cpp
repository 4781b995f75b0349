// Images in files: apart from the rest, so that a program which embeds its kernels links no file streams.
#include "api/core/call.hpp"
#include "api/kernel/image.hpp"
#include "support/path.hpp"

#include <latecu/module.hpp>

#include <filesystem>
#include <fstream>

namespace latecu {

using namespace detail;

namespace {

/// As much as a whole program's code and data may take up on x86-64.
constexpr std::uintmax_t largest_file = std::uintmax_t{2} << 30;

/// Text must come to its `.version` line within this, whatever comments stand first.
constexpr std::size_t start_size = std::size_t{1} << 20;

void check_start(std::string_view start) {
    if (kind_of(start) != ImageKind::ptx || host_container(start))
        return;
    try {
        read_image(start);
    } catch (const BadImage& fault) {
        refuse_image(fault);
    }
}

[[noreturn]] void refuse_reading(const std::string& path, std::error_code error) {
    refuse("from_file", text("cannot read {}: {}", path, error.message()), sys::error_file_not_found);
}

} // namespace

std::string detail::read_image_file(const std::string& path) {
    const std::filesystem::path name = path_from_utf8(path);
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(name, error);
    if (error)
        refuse_reading(path, error);

    errno = EIO;
    std::ifstream file(name, std::ios::binary);
    std::string bytes;
    const auto read_up_to = [&](std::uintmax_t end) {
        const std::size_t done = bytes.size();
        try {
            bytes.resize(end);
        } catch (const std::bad_alloc&) {
            refuse("from_file", text("there is no memory for the {} of {}", size_text(size), path),
                   sys::error_out_of_memory);
        }
        if (!file.read(bytes.data() + done, static_cast<std::streamsize>(end - done)))
            refuse_reading(path, {errno, std::generic_category()});
    };

    read_up_to(std::min<std::uintmax_t>(size, start_size));
    if (size > start_size)
        with_name_in_errors(path, [&] { check_start(bytes); });
    if (size > largest_file)
        refuse("from_file", text("{} has {}, and an image may have {}", path, size_text(size), size_text(largest_file)),
               sys::error_invalid_image);
    read_up_to(size);
    return bytes;
}

ImageInfo ImageInfo::from_file(const std::string& path) {
    try {
        return inspect_image(read_image_file(path));
    } catch (const Error& refusal) {
        return {.error = refusal.what()};
    }
}

Module Module::from_file(ContextRef context, const std::string& path, const JitOptions& options) {
    const std::string bytes = read_image_file(path);
    return with_name_in_errors(path, [&] { return Module(context, bytes, options); });
}

} // namespace latecu
