#include "emulator/sim/report/symbolizer.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

#include <backtrace.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace latecu::emulator {
namespace {

// Missing debug information only leaves a frame with less to say.
void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

int add_frame(void* symbol, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
    static_cast<Symbol*>(symbol)->frames.push_back({.function = detail::demangle(function ? function : ""),
                                                    .file = file && line > 0 ? file : "",
                                                    .line = static_cast<std::uint32_t>(line)});
    return 0;
}

void set_name(void* symbol, std::uintptr_t /*address*/, const char* name, std::uintptr_t, std::uintptr_t) {
    // GCC's copies of a function have a suffix, such as ".cold" or ".isra.0".
    const std::string_view whole = name ? name : "";
    static_cast<Symbol*>(symbol)->name = whole.substr(0, whole.find('.'));
}

int add_image(dl_phdr_info* info, std::size_t /*size*/, void* images) {
    LoadedImage image{.path = info->dlpi_name ? info->dlpi_name : "", .bias = info->dlpi_addr, .start = UINTPTR_MAX};
    for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
        if (segment.p_type == PT_LOAD) {
            image.start = std::min<std::uintptr_t>(image.start, image.bias + segment.p_vaddr);
            image.end = std::max<std::uintptr_t>(image.end, image.bias + segment.p_vaddr + segment.p_memsz);
        }
    }
    static_cast<std::vector<LoadedImage>*>(images)->push_back(std::move(image));
    return 0;
}

} // namespace

std::string LoadedImage::name() const {
    std::error_code ignored;
    const std::string whole = path.empty() ? std::filesystem::read_symlink("/proc/self/exe", ignored).native() : path;
    return whole.substr(whole.rfind('/') + 1);
}

// Not dladdr, which takes a lock that a plugin holds while its constructors call the driver.
std::vector<LoadedImage> loaded_images() {
    std::vector<LoadedImage> images;
    dl_iterate_phdr(add_image, &images);
    return images;
}

std::uint64_t loader_generation() {
    std::uint64_t generation = 0;
    const auto read = [](dl_phdr_info* info, std::size_t, void* out) {
        *static_cast<std::uint64_t*>(out) = info->dlpi_adds + info->dlpi_subs;
        return 1;
    };
    dl_iterate_phdr(read, &generation);
    return generation;
}

// A state knows only what was loaded when it was first used, and can be neither updated nor freed. So a library that
// came later needs a new one.
bool Symbolizer::learn(const LoadedImage& image) {
    const auto is_in = [&](const auto& images) {
        return std::find(images.begin(), images.end(), image) != images.end();
    };
    if (!is_in(known_)) {
        std::vector<LoadedImage> loaded = loaded_images();
        if (!is_in(loaded))
            return false;
        state_ = backtrace_create_state(nullptr, /*threaded=*/0, ignore_error, nullptr);
        known_ = std::move(loaded);
    }
    return state_ != nullptr;
}

const Symbol& Symbolizer::find(const LoadedImage& image, std::uintptr_t address) {
    const std::pair key(image.path, address - image.bias);
    if (const auto found = symbols_.find(key); found != symbols_.end())
        return found->second;

    Symbol symbol;
    if (learn(image)) {
        backtrace_pcinfo(state_, address, add_frame, ignore_error, &symbol);
        backtrace_syminfo(state_, address, set_name, ignore_error, &symbol);
    }
    if (symbol.frames.empty())
        symbol.frames.emplace_back();
    // The symbol table qualifies the names of local functions, which the debug information does not.
    if (!symbol.name.empty())
        symbol.frames.back().function = detail::demangle(symbol.name);
    for (Frame& frame : symbol.frames)
        frame.position = detail::text("{}+{:#x}", image.name(), key.second);
    return symbols_.emplace(key, std::move(symbol)).first->second;
}

} // namespace latecu::emulator
