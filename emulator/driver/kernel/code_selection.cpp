// Picks the PTX and the machine code in a fatbin that suit a device.
#include "emulator/driver/kernel/code_selection.hpp"
#include "emulator/driver/kernel/device_runtime.hpp"
#include "emulator/driver/kernel/unpack.hpp"
#include "support/image/compatibility.hpp"
#include "support/image/cubin.hpp"
#include "support/path.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

namespace latecu::emulator {
namespace {

template <class Read>
std::invoke_result_t<Read> refuse_if_damaged(Read read) {
    try {
        return read();
    } catch (const detail::BadImage& bad) {
        refuse(sys::error_invalid_image, detail::text("the image cannot be read: {}", bad.what()));
    }
}

int number_of(const detail::CodeObject& code) {
    const ComputeCapability capability = code.architecture.compute_capability;
    return 10 * capability.major + capability.minor;
}

const detail::CodeObject* newest(const std::vector<detail::CodeObject>& entries, CodeKind kind, const Device& gpu) {
    const detail::CodeObject* best = nullptr;
    for (const detail::CodeObject& code : entries)
        if (code.kind == kind && detail::targets_gpu(code, detail::capability_of(gpu.architecture())) &&
            (!best || number_of(code) > number_of(*best)))
            best = &code;
    return best;
}

std::vector<std::string> kernels_of(const std::string& bytes) {
    const detail::Cubin cubin(bytes);
    std::vector<std::string> names;
    for (const detail::CubinSymbol& symbol : cubin.symbols())
        if (symbol.kind == detail::CubinSymbol::Kind::kernel && symbol.is_defined)
            names.emplace_back(symbol.name);
    return names;
}

SelectedCode select_in(std::string_view image, const Device& gpu) {
    const auto entries = refuse_if_damaged([&] { return detail::read_image(image); });
    const detail::ImageKind kind = detail::kind_of(image);
    const detail::CodeObject* const machine_code = newest(entries, CodeKind::cubin, gpu);
    const detail::CodeObject* const ptx = newest(entries, CodeKind::ptx, gpu);
    if (!machine_code && !ptx) {
        require(!newest(entries, CodeKind::tile_ir, gpu), sys::error_not_supported,
                "Tile IR cannot be run without a GPU");
        refuse(kind == detail::ImageKind::ptx ? sys::error_invalid_ptx : sys::error_no_binary_for_gpu,
               detail::text("error: {0} cannot run on sm_{1}. Add PTX to it: with nvcc, "
                            "-gencode arch=compute_{1},code=compute_{1}",
                            detail::describe_image(kind, entries), gpu.architecture()));
    }

    SelectedCode selected{.has_machine_code = machine_code != nullptr};
    if (ptx && can_unpack(ptx->compression)) {
        selected.ptx = detail::up_to_nul(unpack(*ptx));
        return selected;
    }
    selected.why_no_ptx =
        ptx ? why_packed(ptx->compression)
            : detail::text("machine code cannot be run without a GPU, and the image is {0}. Add PTX to it: with nvcc, "
                           "-gencode arch=compute_{1},code=compute_{1}",
                           detail::describe_image(kind, entries), number_of(*machine_code));
    if (machine_code && can_unpack(machine_code->compression))
        selected.kernels = refuse_if_damaged([&] { return kernels_of(unpack(*machine_code)); });
    return selected;
}

bool is_device_runtime_part(std::string_view part) {
    const auto entries = refuse_if_damaged([&] { return detail::read_image(part); });
    return !entries.empty() && can_unpack(entries.front().compression) &&
           is_device_runtime_code(unpack(entries.front()));
}

/// The null-terminated list of relocatable fatbins in a wrapper of version 2. Null for anything else.
const void* const* relocatable_parts_at(const char* start) {
    struct Wrapper {
        std::uint32_t magic, version;
        const void* fatbin;
        const void* const* parts;
    } wrapper{};
    if (std::strncmp(start, "\xB1\x43\x62\x46\x02", 5) == 0)
        std::memcpy(&wrapper, start, sizeof wrapper);
    return wrapper.parts;
}

} // namespace

SelectedCode select_code(const CodeImage& image, const Device& gpu) {
    if (image.relocatable_parts.empty())
        return select_in(image.bytes, gpu);
    std::string linked;
    for (const std::string& part : image.relocatable_parts) {
        if (is_device_runtime_part(part))
            continue;
        const SelectedCode selected = select_in(part, gpu);
        if (!selected.ptx)
            return {.has_machine_code = selected.has_machine_code,
                    .why_no_ptx = "in a file that was compiled with -rdc=true, " + selected.why_no_ptx};
        (linked += *selected.ptx) += '\n';
    }
    linked += device_runtime_for(linked);
    const auto entries = refuse_if_damaged([&] { return detail::read_image(image.bytes); });
    return {.has_machine_code = newest(entries, CodeKind::cubin, gpu) != nullptr, .ptx = std::move(linked)};
}

void require_image(std::string_view image) {
    refuse_if_damaged([&] { return detail::read_image(image); });
}

CodeImage image_at(const void* start) {
    const auto copy = [](const void* at) {
        return std::string(refuse_if_damaged([&] { return detail::image_at(at); }));
    };
    const char* const bytes = &required(static_cast<const char*>(start));
    CodeImage image{copy(bytes)};
    for (const void* const* part = relocatable_parts_at(bytes); part && *part; ++part)
        image.relocatable_parts.push_back(copy(*part));
    return image;
}

CodeImage read_file(const char* path) {
    std::ifstream file(detail::path_from_utf8(&required(path)), std::ios::binary);
    if (!file)
        refuse(sys::error_file_not_found, detail::text("cannot open {}", path));
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return {bytes.str()};
}

} // namespace latecu::emulator
