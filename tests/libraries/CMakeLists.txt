# Builds fake_math_library.c into fakes/<name>, with these definitions.
function(add_fake_math_library name)
    add_library(${name} MODULE fake_math_library.c)
    latecu_configure_target(${name})
    target_compile_definitions(${name} PRIVATE ${ARGN})
    set_target_properties(${name} PROPERTIES
        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes WINDOWS_EXPORT_ALL_SYMBOLS ON)
endfunction()

add_fake_math_library(fake-math-12 CUDA=12)
add_fake_math_library(fake-math-13 CUDA=13)
add_fake_math_library(fake-math-with-kernels CUDA=13 WITH_KERNELS)
add_fake_math_library(fake-math-12-with-kernels CUDA=12 WITH_KERNELS)
add_compile_definitions(FAKE_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")

add_subdirectory(cusparse)
add_subdirectory(nvml)
add_subdirectory(nvrtc)
if(TARGET latecu::dropin_support)
    add_subdirectory(dropin)
    add_subdirectory(handle)
endif()
