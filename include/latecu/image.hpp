// Kernel images: compiled device code, before it is loaded.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace latecu {

/// PTX, a cubin or a fatbin in memory, as a parameter: a C string, or any contiguous range of bytes or characters.
/// PTX needs no final NUL. An Image does not own its bytes, and whatever is loaded from it does not need them.
class Image {
public:
    template <class Bytes>
        requires requires(const Bytes& bytes) { requires sizeof(*std::span(bytes).data()) == 1; }
    Image(const Bytes& bytes) noexcept
        : bytes_(reinterpret_cast<const char*>(std::span(bytes).data()), std::span(bytes).size()) {}

    template <class Text>
        requires std::is_same_v<Text, const char*> || std::is_same_v<Text, char*>
    Image(const Text& ptx) noexcept : bytes_(ptx != nullptr ? ptx : "") {}

    std::string_view bytes() const noexcept { return bytes_; }

    friend bool operator==(const Image& left, const Image& right) noexcept { return left.bytes_ == right.bytes_; }

private:
    std::string_view bytes_;
};

/// How the driver compiles PTX. None of it affects code that is already compiled for the device.
struct JitOptions {
    /// From 0 to 4.
    int optimization_level = 4;
    /// The most registers that a thread may use; zero leaves it to the compiler.
    int max_registers = 0;
    bool debug_info = false;
    bool line_info = false;
    /// Adds each kernel's use of registers and memory to the log.
    bool verbose = false;
    /// Receives the compiler's messages, if set. Code that comes from the driver's cache has none.
    std::string* log = nullptr;
};

} // namespace latecu
