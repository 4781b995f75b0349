add_subdirectory(dropin)
add_subdirectory(kernels)
add_subdirectory(no_cuda)
add_subdirectory(trace)

# Each test runs latecu-loader-subject in a file tree of its own, among purpose-built libraries.
if(NOT WIN32 AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

function(latecu_add_fake kind soname)
    add_library(fake-${kind} SHARED fake_library.cpp)
    latecu_configure_target(fake-${kind})
    target_include_directories(fake-${kind} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(fake-${kind} PRIVATE ${ARGN})
    target_link_libraries(fake-${kind} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(fake-${kind} PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
    if(NOT WIN32)
        target_compile_options(fake-${kind} PRIVATE -fno-sanitize=all)
        # Libraries are linked in last, so this overrides the name that CMake gives.
        target_link_libraries(fake-${kind} PRIVATE -Wl,-soname,${soname})
    endif()
endfunction()
latecu_add_fake(helper libnvidia-ptxjitcompiler.so.1 FAKE_HELPER)
latecu_add_fake(driver libcuda.so.1 FAKE_DRIVER)
latecu_add_fake(needy libcuda.so.1 FAKE_DRIVER FAKE_NEEDY)
target_link_libraries(fake-needy PRIVATE fake-helper)

add_library(loader-subject OBJECT subject.cpp $<IF:$<PLATFORM_ID:Windows>,subject_windows.cpp,subject_linux.cpp>)
latecu_configure_target(loader-subject)
target_include_directories(loader-subject PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(loader-subject PUBLIC latecu::latecu Threads::Threads ${CMAKE_DL_LIBS})
if(NOT MSVC)
    target_compile_options(loader-subject PRIVATE -fno-exceptions)
endif()
latecu_add_program(latecu-loader-subject)
target_link_libraries(latecu-loader-subject PRIVATE loader-subject)
latecu_add_program(latecu-loader-subject-cpu)
target_link_libraries(latecu-loader-subject-cpu PRIVATE loader-subject latecu::cpu)

latecu_add_program(latecu-loader-tests
    machine.cpp cpu/choosing.cpp late/environments.cpp late/late_library.cpp late/once.cpp loading.cpp starting.cpp)
target_sources(latecu-loader-tests PRIVATE cpu/suitability.cpp variables.cpp)
target_compile_definitions(latecu-loader-tests PRIVATE
    FAKE_SUFFIX="${CMAKE_SHARED_LIBRARY_SUFFIX}" PROGRAM_SUFFIX="${CMAKE_EXECUTABLE_SUFFIX}")
target_link_libraries(latecu-loader-tests PRIVATE latecu::latecu latecu-test-support)
add_dependencies(latecu-loader-tests latecu-loader-subject latecu-loader-subject-cpu latecu-sim fake-driver fake-needy)

latecu_find_kernel_compiler(clang clang)
set_source_files_properties(cpu/suitability.cpp PROPERTIES COMPILE_DEFINITIONS HAS_CLANG=$<BOOL:${clang}>)
if(clang)
    add_library(loader-kernel-library STATIC cpu/kernel_library.cpp)
    latecu_configure_target(loader-kernel-library)
    target_link_libraries(loader-kernel-library PRIVATE latecu::latecu)
    latecu_add_kernels(loader-kernel-library for_ampere SOURCES cpu/for_ampere.cu COMPILER clang ARCHITECTURES 80 86)
    latecu_add_program(latecu-loader-subject-early cpu/early_subject.cpp)
    target_include_directories(latecu-loader-subject-early PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(latecu-loader-subject-early PRIVATE loader-kernel-library latecu::cpu)
    add_dependencies(latecu-loader-tests latecu-loader-subject-early)
endif()

if(WIN32)
    target_sources(latecu-loader-tests PRIVATE search_windows.cpp)
else()
    target_link_options(latecu-loader-subject PRIVATE LINKER:--enable-new-dtags)
    set_property(TARGET latecu-loader-subject APPEND PROPERTY BUILD_RPATH "$ORIGIN/private")
    target_sources(latecu-loader-tests PRIVATE
        broken_files_linux.cpp late/installation_linux.cpp linker_linux.cpp nvidia_linux.cpp search_linux.cpp
        starting_linux.cpp)

    latecu_add_fake(permanent libcuda.so.1 FAKE_DRIVER)
    target_link_options(fake-permanent PRIVATE LINKER:-z,nodelete)
    add_dependencies(latecu-loader-tests fake-permanent)

    latecu_add_program(latecu-in-constructor in_constructor.cpp)
    target_include_directories(latecu-in-constructor PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(latecu-in-constructor PRIVATE
        latecu::nvrtc latecu::sparse latecu::dropin Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(latecu-in-constructor PROPERTIES ENABLE_EXPORTS ON)
    add_dependencies(latecu-loader-tests latecu-in-constructor)
endif()

latecu_add_test(loader LABEL loader COMMAND latecu-loader-tests ENVIRONMENT LATECU_NVIDIA_DIR=${LATECU_NVIDIA_DIR})
