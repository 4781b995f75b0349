#include "emulator/driver/kernel/code.hpp"
#include "emulator/driver/core/model.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace latecu::sim {
namespace {

constexpr std::string_view elf_magic = "\177ELF", fatbin_magic = "\x50\xED\x55\xBA", wrapper_magic = "\xB1\x43\x62\x46";
constexpr std::size_t elf_header_size = 64;

bool starts_with(const char* image, std::string_view magic) {
    return std::strncmp(image, magic.data(), magic.size()) == 0;
}

// Linked PTX is its inputs one after another. With a binary among them the result is that binary, since all that is
// known of it is that it holds whatever has been registered.
struct Link : Resident {
    using Handle = sys::LinkState;

    void add(sys::JitInputType type, std::string image) {
        require(type == sys::jit_input_ptx || type == sys::jit_input_cubin || type == sys::jit_input_fatbinary,
                sys::error_not_supported, "only PTX, cubins and fatbins are modelled as inputs");
        image.append(elf_header_size, '\0');
        const auto program = jit.run([&] {
            Program read = read_image(image.c_str());
            require_runs_on(read, *context->device);
            return read;
        });
        if (program->is_binary)
            binary = std::move(image);
        else
            (text += image.c_str()) += '\n'; // NOLINT(readability-redundant-string-cstr): up to the first NUL.
    }

    Jit jit;
    std::string text, binary;
};

} // namespace

std::optional<Program> read_binary(const void* data) {
    const char* image = &need(static_cast<const char*>(data));
    if (starts_with(image, fatbin_magic) || starts_with(image, wrapper_magic))
        return Program{.is_binary = true};
    if (starts_with(image, elf_magic)) {
        const auto* header = static_cast<const unsigned char*>(data);
        constexpr std::size_t abi_version = 8, machine = 18, flags = 48;
        constexpr unsigned char cuda_machine = 190;
        require(header[machine] == cuda_machine, sys::error_invalid_image, "the ELF file is not a cubin");
        return Program{.is_binary = true, .target = header[header[abi_version] < 8 ? flags : flags + 1]};
    }
    const std::string_view text = image;
    require(text.find(".version") != text.npos, sys::error_invalid_image, "the image is not PTX, a cubin or a fatbin");
    return std::nullopt;
}

Program read_image(const void* data) {
    const auto binary = read_binary(data);
    return binary ? *binary : read_ptx(static_cast<const char*>(data));
}

std::string read_file(const char* path) {
    const std::string_view name = &need(path);
    std::ifstream file(std::filesystem::path(std::u8string(name.begin(), name.end())), std::ios::binary);
    if (!file)
        refuse(sys::error_file_not_found, "cannot open " + std::string(name));
    std::ostringstream contents;
    contents << file.rdbuf();
    return contents.str() + std::string(elf_header_size, '\0');
}

void require_complete(const Program& program) {
    if (!program.undefined.empty())
        refuse(sys::error_invalid_ptx, "error: undefined reference to '" + *program.undefined.begin() + "'");
}

void require_runs_on(const Program& program, const Device& gpu) {
    const int target = program.target, actual = gpu.architecture();
    const bool runs = program.needs_exact_target
                          ? target == actual
                          : target <= actual && (!program.is_binary || target / 10 == actual / 10);
    if (target != 0 && !runs)
        refuse(sys::error_no_binary_for_gpu,
               "error: code for sm_" + std::to_string(target) + " cannot run on sm_" + std::to_string(actual));
}

void model_linker(Model& cu) {
    cu.LinkCreate = cu.LinkCreate_v2 = [](unsigned count, sys::JitOption* options, void** values, sys::LinkState* out) {
        auto& result = need(out);
        const Jit jit(count, options, values);
        const auto link = create_in<Link>(current_context());
        link->jit = jit;
        result = handle(*link);
    };
    cu.LinkAddData = cu.LinkAddData_v2 = [](sys::LinkState link, sys::JitInputType type, void* data, std::size_t size,
                                            const char*, unsigned, sys::JitOption*, void**) {
        get<Link>(link)->add(type, std::string(&need(static_cast<const char*>(data)), size));
    };
    cu.LinkAddFile = cu.LinkAddFile_v2 = [](sys::LinkState link, sys::JitInputType type, const char* path, unsigned,
                                            sys::JitOption*, void**) { get<Link>(link)->add(type, read_file(path)); };
    cu.LinkComplete = [](sys::LinkState which, void** image, std::size_t* size) {
        const auto link = get<Link>(which);
        std::string& linked = link->binary.empty() ? link->text : link->binary;
        link->jit.run([&] {
            Program read = read_image(linked.c_str());
            // The driver does this for cubins. For PTX it leaves the name undefined in the cubin, which there is none
            // of here.
            if (!read.undefined.empty())
                refuse(sys::error_invalid_source, "error: undefined reference to '" + *read.undefined.begin() + "'");
            return read;
        });
        need(image) = linked.data();
        offer(size, linked.size() + 1);
    };
    cu.LinkDestroy = [](sys::LinkState link) { destroy(*get<Link>(link)); };
}

} // namespace latecu::sim
