// Images in files: apart from the rest, so that a program which embeds its kernels links no file streams.
#include "api/core/call.hpp"
#include "api/kernel/image.hpp"
#include "support/path.hpp"

#include <latecu/module.hpp>

#include <filesystem>
#include <fstream>

namespace latecu {

using namespace detail;

std::string detail::read_image_file(const std::string& path) {
    const std::filesystem::path file = path_from_utf8(path);
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (!error) {
        std::string bytes(size, '\0');
        errno = EIO;
        if (std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size)))
            return bytes;
        error.assign(errno, std::generic_category());
    }
    refuse("from_file", text("cannot read {}: {}", path, error.message()), sys::error_file_not_found);
}

Module Module::from_file(ContextRef context, const std::string& path, const JitOptions& options) {
    const std::string bytes = read_image_file(path);
    return about(path, [&] { return Module(context, bytes, options); });
}

} // namespace latecu
