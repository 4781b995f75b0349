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

/// Loads candidates in turn, each with its needs.
class Installation {
public:
    /// Lets go of what was loaded for the last candidate, and loads this one. On failure the attempt says why.
    void* open(Attempt& attempt, const LibraryDescription& description) noexcept;

    /// Lets go of what was loaded for the last candidate, which has been turned down.
    void abandon() noexcept;

private:
    struct Need;

    void* open(Attempt& attempt, const LibraryDescription& description, bool thorough) noexcept;
    bool load_need(Attempt& owner, LibraryDescription need, std::string_view links, bool thorough) noexcept;
    void load_links(Attempt& owner, std::string_view links) noexcept;

    void* held_[64] = {}; ///< Any more stay loaded.
    std::size_t held_count_ = 0;
    int depth_ = 0;
    int cuda_major_ = 0; ///< The candidate's, which its needs must share; 0 if that is not known.
};

} // namespace latecu::detail
