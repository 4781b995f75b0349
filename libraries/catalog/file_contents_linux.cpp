// On Linux, stubs are known by the warnings in them, and GPU code by an ELF section's name.
#include "libraries/catalog/file_contents.hpp"

#include "loader/core/posix/file.hpp"

#include <link.h>

#include <cstring>

namespace latecu::detail {
namespace {

/// The stubs take at most 100 kB, and the smallest real library ten times as much.
constexpr std::uint64_t max_scanned_bytes = 256 << 10;

bool contains_text(const os::File& file, std::uint64_t offset, std::uint64_t bytes, std::string_view text) noexcept {
    void* const buffer = bytes <= max_scanned_bytes ? std::malloc(bytes) : nullptr;
    const bool found = buffer && memmem(buffer, file.read_some(offset, buffer, bytes), text.data(), text.size());
    std::free(buffer);
    return found;
}

} // namespace

bool is_link_stub(const char* path) noexcept {
    Attempt attempt{.path = {path}};
    const os::File file(attempt);
    // Parts of the warnings that the stubs print when they are called.
    return file && (contains_text(file, 0, file.size(), "the stub version of") ||
                    contains_text(file, 0, file.size(), "libnvidia-ml library at wrong path"));
}

bool holds_gpu_code(const char* path, void* /*library*/) noexcept {
    Attempt attempt{.path = {path}};
    const os::File file(attempt);
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    return file && file.read(0, header) && file.read(header.e_shoff + header.e_shstrndx * sizeof names, names) &&
           contains_text(file, names.sh_offset, names.sh_size, ".nv_fatbin");
}

} // namespace latecu::detail
