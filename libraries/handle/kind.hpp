// What tells one library's handles from another's.
#pragma once

#include "libraries/catalog/catalog.hpp"

#include <latecu/late_library.hpp>

namespace latecu::detail {

struct StatusName {
    int value;
    const char* name;
};

struct HandleKind {
    const LibraryDescription& description;
    const LateLibrary& (*library)();
    std::span<const StatusName> statuses;

    const char* create;                 ///< status(handle*), or status(handle*, int type)
    const char* destroy;                ///< status(handle)
    const char* set_stream;             ///< status(handle, stream)
    const char* status_words = nullptr; ///< const char*(status), if the library has such a function

    // For a library whose `set_stream` discards the workspace that the program gave the handle, as cuBLAS's does.
    const char* get_stream = nullptr;    ///< status(handle, stream*)
    const char* set_workspace = nullptr; ///< status(handle, address, bytes)
};

/// Searches for a library that handles can be made from. It is the drop-in's, where the binary has that.
LateLibrary find_for_handles(const LibraryDescription& description);

/// The version as the library's own header counts it: major * `major_weight` + minor * 100 + patch. Zero with none.
int version_number(const HandleKind& kind, int major_weight = 1000);

} // namespace latecu::detail
