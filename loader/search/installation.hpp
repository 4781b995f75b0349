// Opening a library together with what it needs, all from one installation.
//
// The system's loader takes a dependency from wherever it first finds the name, and LD_LIBRARY_PATH outranks the
// library's own folder. But it takes one that is loaded already without looking, so the right ones are loaded first.
#pragma once

#include "loader/search/library.hpp"

namespace latecu::detail {

/// Those of a description's file names that are for this platform.
class FileNames {
public:
    explicit FileNames(const LibraryDescription& description) noexcept;
    ~FileNames() { std::free(static_cast<void*>(names_)); }
    FileNames(const FileNames&) = delete;
    FileNames& operator=(const FileNames&) = delete;

    std::span<const char* const> all() const noexcept { return {names_, count_}; }

private:
    const char** names_;
    std::size_t count_ = 0;
};

/// The loaded library that has one of these names; empty if there is none.
String resident_library(std::span<const char* const> names) noexcept;

/// Loads a candidate after its dependencies, which become part of the trial. On failure the attempt says why, unless
/// the trial is blocked.
void* open_with_dependencies(Attempt& attempt, Trial& trial, const LibraryDescription& description) noexcept;

} // namespace latecu::detail
