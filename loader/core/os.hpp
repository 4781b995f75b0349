// The operating system's services that the loader uses. The files in posix/, linux/, windows/ and no_cuda/ supply them.
#pragma once

#include "loader/core/string.hpp"
#include "support/environment/process.hpp"

#include <cstdint>
#include <span>

namespace latecu::detail {
struct Attempt;
class Search;
} // namespace latecu::detail

namespace latecu::detail::os {

// The process.

long process_id() noexcept;
void pause_briefly() noexcept;

/// A steady clock, which is past zero.
std::int64_t milliseconds() noexcept;

void call_in_forked_child(void (*handler)()) noexcept;

/// The exact value of one of the system's variables, such as PATH. Empty if it is unset, and always in a privileged
/// process. latecu's own variables are read through support/environment/variable.hpp.
inline String environment(const char* name) noexcept {
    return String::adopt(copy_environment_value(name));
}

/// The bound on this process's address space, in bytes; 0 if it has none.
std::size_t address_space_limit() noexcept;

/// Whether the program has the C library inside it, where the libraries that it loads would need a shared one.
bool linked_statically() noexcept;

/// The files on whose behalf latecu searches: the one that it is part of, any libraries that link to that, and the
/// program. Empty past the last.
String calling_binary(int index) noexcept;

/// The locale that this thread alone uses, and putting it back. Where there is no such thing they do nothing.
void* thread_locale() noexcept;
void set_thread_locale(void* locale) noexcept;

// Paths.

/// The characters that divide a path, the usual one first.
extern const char* const separators;

bool is_absolute(std::string_view path) noexcept;

/// A path that no longer depends on the working directory.
String absolute(const char* path) noexcept;

/// The path with its links followed, or as it is if that fails.
String real_path(const char* path) noexcept;

bool exists(const char* path) noexcept;

/// Steps `name`, which starts empty, through those in a folder that begin with `prefix`, in the order of their bytes.
/// False after the last. Each step reads the whole folder.
bool next_name(std::string_view folder, std::string_view prefix, String& name) noexcept;

// Libraries.

/// Whether the attempt's file is safe and worth handing to the system's loader. If not, the attempt says why.
bool inspect(Attempt& attempt) noexcept;

/// The names that a library's file links to, less the C library's, with a slash after each. Empty where not known.
String linked_libraries(const char* path) noexcept;

/// Loads the attempt's file. On failure it returns null, and the attempt says why.
void* open_library(Attempt& attempt) noexcept;
void close_library(void* library) noexcept;
void* find_symbol(void* library, const char* name) noexcept;

/// Whether the process has this file loaded, under this path or another.
bool is_loaded(const char* path) noexcept;

// Where to look.

/// Offers the libraries of the wanted names that the process has loaded.
void search_process(Search& search) noexcept;

/// Offers the places that the system's loader would try, in its order: for a request from the binary that holds the
/// address `requester`, or by default from the calling binaries.
void search_system(Search& search, const void* requester = nullptr) noexcept;

/// The last resort, for what the system's loader finds by rules that it does not tell, such as a subfolder for this
/// processor. It loads the file before it can be inspected, so it does nothing if an earlier attempt warns against it.
void ask_system_loader(Search& search) noexcept;

/// The subfolders in which packages keep things.
struct Layout {
    std::span<const char* const> in_wheel; ///< Libraries, below site-packages/nvidia/cublas.
    std::span<const char* const> in_conda; ///< Libraries, below an environment.
    std::span<const char* const> python;   ///< site-packages or python3.x/site-packages, below an environment.
};
extern const Layout layout;

/// Offers the places where CUDA toolkits keep their libraries.
void search_toolkits(Search& search) noexcept;

/// Offers the places where the driver may be, best first.
void search_driver(Search& search) noexcept;

// The driver.

/// The driver's file name.
extern const char* const driver_name;

/// The release of the loaded kernel module, such as "580.65.06"; empty if there is none or the platform has none.
String kernel_module_release() noexcept;

/// The libraries that the driver loads by bare name when it first compiles code, the PTX compiler first.
std::span<const char* const> driver_compilers() noexcept;

/// Whether the operating system's kernel shows an NVIDIA GPU, as far as can be told without waking one.
bool system_has_gpu() noexcept;

/// Put before every fixed path of the system, such as /etc/ld.so.cache. Only tests change it, to a tree of their own.
extern const char* root;

} // namespace latecu::detail::os
