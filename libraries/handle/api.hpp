// The names of the functions through which a library's handles are made, used and destroyed. Each wrapper fills in one
// HandleApi, and the code in this folder does the rest.
#pragma once

#include "libraries/catalog/catalog.hpp"

#include <latecu/detail/library_handle.hpp>

namespace latecu::detail {

struct StatusName {
    int value;
    const char* name;
};

struct HandleApi {
    const LibraryDescription& description;
    const LateLibrary& (*library)(); ///< Searches on the first call.
    std::span<const StatusName> statuses;

    const char* create;                  ///< status(handle*), or status(handle*, int type)
    const char* destroy;                 ///< status(handle)
    const char* set_stream;              ///< status(handle, stream)
    const char* status_string = nullptr; ///< const char*(status), if the library has such a function

    // For a library whose `set_stream` discards the workspace that the program gave the handle, as cuBLAS's does.
    const char* get_stream = nullptr;    ///< status(handle, stream*)
    const char* set_workspace = nullptr; ///< status(handle, address, bytes)
};

/// The exception for a status that `function` returned.
LibraryError make_error(const HandleApi& api, int status, const char* function);

/// Searches for a library that handles can be made from. Where the binary has its drop-in, it is the copy that the
/// drop-in calls.
LateLibrary find_for_handles(const LibraryDescription& description);

/// The version as the library's own header counts it: major * `major_weight` + minor * 100 + patch. Zero with none.
int version_number(const HandleApi& api, int major_weight = 1000);

} // namespace latecu::detail
