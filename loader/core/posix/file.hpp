// Opens and reads a path safely, even if it is a pipe, a device or a truncated file.
#pragma once

#include "loader/core/search.hpp"

#include <cstdint>

namespace latecu::detail::os {

/// A file open for reading. Reads are checked against its real end, which a mapping would answer with SIGBUS.
class File {
public:
    /// Opens a regular file of the system's, such as "/etc/ld.so.cache".
    explicit File(const char* fixed_path) noexcept;

    /// Opens the attempt's path if it is a regular file with something in it. If not, the attempt says why.
    explicit File(Attempt& attempt) noexcept;

    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    explicit operator bool() const noexcept { return descriptor_ >= 0; }
    std::uint64_t size() const noexcept { return size_; }

    bool holds(std::uint64_t offset, std::uint64_t bytes) const noexcept {
        return offset <= size_ && bytes <= size_ - offset;
    }

    /// Reads up to `bytes` bytes, and returns how many there were.
    std::size_t read_some(std::uint64_t offset, void* buffer, std::size_t bytes) const noexcept;

    template <class T>
    bool read(std::uint64_t offset, T& value) const noexcept {
        return read_some(offset, &value, sizeof value) == sizeof value;
    }

    /// The text at `offset`, up to its NUL or `limit` bytes.
    String read_text(std::uint64_t offset, std::size_t limit) const noexcept;

private:
    void open(Attempt& attempt) noexcept;

    int descriptor_ = -1;
    std::uint64_t size_ = 0;
};

} // namespace latecu::detail::os
