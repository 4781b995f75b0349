// Turns addresses in the process's code into functions, files and lines, with libbacktrace.
#pragma once

#include "emulator/driver/core/finding.hpp"

#include <map>

struct backtrace_state;

namespace latecu::emulator {

/// The program or one of its shared libraries, where it is or was loaded.
struct LoadedImage {
    bool holds(std::uintptr_t address) const { return address >= start && address < end; }
    /// The last part of its path.
    std::string name() const;
    bool operator==(const LoadedImage&) const = default;

    std::string path; ///< Empty for the program.
    std::uintptr_t bias = 0, start = 0, end = 0;
};

std::vector<LoadedImage> loaded_images();
/// It changes whenever a library is loaded or unloaded.
std::uint64_t loader_generation();

/// What is at one address.
struct Symbol {
    std::string name;          ///< Of the function that holds it, mangled. Empty if the image has been stripped.
    std::vector<Frame> frames; ///< The calls that were inlined there, innermost first, and then that function.
};

class Symbolizer {
public:
    const Symbol& find(const LoadedImage& image, std::uintptr_t address);

private:
    bool learn(const LoadedImage& image);

    backtrace_state* state_ = nullptr;
    std::vector<LoadedImage> known_;                                   ///< To `state_`.
    std::map<std::pair<std::string, std::uintptr_t>, Symbol> symbols_; ///< By path and offset.
};

} // namespace latecu::emulator
