# The search for any library but the driver. It is part of the core, so drop-ins have it without the C++ runtime.
target_sources(latecu-core PRIVATE
    cuda_major.cpp dependencies.cpp description.cpp environments.cpp find_library.cpp messages.cpp)
