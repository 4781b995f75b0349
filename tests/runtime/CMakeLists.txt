# Runs a program on both emulated devices, and packs it for GPUs.
function(latecu_add_runtime_tests name program)
    set_target_properties(${program} PROPERTIES LATECU_PACK TRUE)
    add_dependencies(${program} latecu-sim)
    latecu_add_test(${name} LABEL sim COMMAND ${program} ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
    latecu_add_test(${name}-cpu LABEL cpu COMMAND ${program} ENVIRONMENT LATECU_CPU=1)
endfunction()

# These need no toolkit, and so run in every configuration.
latecu_add_program(latecu-runtime-tests program.cpp running_test.cpp start_test.cpp)
target_compile_definitions(latecu-runtime-tests PRIVATE SIMULATOR_NAME="$<TARGET_FILE_NAME:latecu-sim>")
target_link_libraries(latecu-runtime-tests PRIVATE latecu::dropin_cudart_13 latecu::cpu latecu-test-support)
add_dependencies(latecu-runtime-tests latecu-sim-12.0 latecu-sim-11.4)
latecu_add_runtime_tests(runtime latecu-runtime-tests)
# A GPU's driver takes only a real fatbin where they register PTX.
set_target_properties(latecu-runtime-tests PROPERTIES LATECU_PACK FALSE)

# The rest is compiled against NVIDIA's headers, and in part by nvcc, whose host code has no sanitizer.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "sanitize")
    return()
endif()
latecu_find_kernel_compiler(has_nvcc nvcc)
find_package(CUDAToolkit 12.8 QUIET)
if(NOT has_nvcc OR NOT CUDAToolkit_FOUND)
    latecu_skip_test(runtime-with-nvcc runtime "nvcc, and a toolkit of 12.8 or later")
    return()
endif()

# Compiles a source with nvcc, and sets `result` to the object's path. The other arguments are nvcc's.
function(latecu_add_cuda_object result source)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${result}.o)
    if(NOT LATECU_DECOMPRESSORS)
        set(readable --no-compress)
    endif()
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
        COMMAND ${LATECU_NVCC} -std=c++20 -Xcompiler=-fPIC ${readable} -MD -MF ${object}.d
            -I${PROJECT_SOURCE_DIR}/include ${ARGN} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object})
    set(${result} ${object} PARENT_SCOPE)
endfunction()

add_subdirectory(differential)
add_subdirectory(compiled)
