# Finding, opening and binding. These objects use no C++ runtime, and go into both the library and the drop-in; a
# program that links the two takes one copy of each, and so has one table.
add_library(latecu-core OBJECT
    cpu_in_c.cpp
    entries.cpp
    fallbacks.cpp
    find_driver.cpp
    jit_compilers.cpp
    kernel_registry.cpp
    names.cpp
    release_number.cpp
    search.cpp
    string.cpp
    table.cpp
    trial.cpp
    lease.cpp)
set(environment ${PROJECT_SOURCE_DIR}/support/environment)
target_sources(latecu-core PRIVATE
    ${environment}/variable.cpp ${environment}/process_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.cpp)
if(WIN32)
    target_sources(latecu-core PRIVATE windows/inspect.cpp windows/os.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_sources(latecu-core PRIVATE
        posix/file.cpp posix/os.cpp linux/inspect.cpp linux/linker.cpp linux/loaded.cpp linux/nvidia.cpp)
else()
    target_sources(latecu-core PRIVATE posix/file.cpp posix/os.cpp no_cuda/os.cpp)
endif()

latecu_configure_part(latecu-core)
if(NOT MSVC)
    # Some distributions turn the standard library's assertions on, as GCC 15 does when it does not optimise, and
    # their handler is in the runtime.
    target_compile_options(latecu-core PRIVATE
        -fno-exceptions -fno-rtti -Wp,-U_GLIBCXX_ASSERTIONS -D_GLIBCXX_NO_ASSERTIONS)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    # One fallback serves entries of every signature; see fallbacks.cpp.
    target_compile_options(latecu-core PRIVATE -fno-sanitize=function)
endif()

target_sources(latecu PRIVATE $<TARGET_OBJECTS:latecu-core>)
