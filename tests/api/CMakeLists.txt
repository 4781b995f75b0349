# The one suite. Here it runs on the simulator and the CPU device; with no variable set, the same program runs on a real GPU.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS suite.cpp *_test.cpp)
list(FILTER sources EXCLUDE REGEX "_linux_test\\.cpp$")
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "fork_test")
endif()
latecu_add_program(latecu-tests ${sources} ${PROJECT_SOURCE_DIR}/examples/common/headless_opengl.cpp)
target_link_libraries(latecu-tests PRIVATE latecu::latecu latecu::cpu latecu-test-support fmt::fmt-header-only)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    include(Linux.cmake)
endif()

file(GLOB images CONFIGURE_DEPENDS ptx/*.ptx)
foreach(image IN LISTS images)
    cmake_path(GET image STEM name)
    latecu_embed(latecu-tests ${name}_ptx ${image})
endforeach()

add_dependencies(latecu-tests latecu-sim latecu-sim-12.0 latecu-sim-11.4)
latecu_add_test(suite-on-simulator-13.2 LABEL suite COMMAND latecu-tests
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
latecu_add_test(suite-on-simulator-two-devices LABEL suite COMMAND latecu-tests
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim> LATECU_SIM_DEVICES=2 LATECU_SIM_CHECK=all LATECU_SIM_SEED=1)
latecu_add_test(suite-on-cpu LABEL suite COMMAND latecu-tests ENVIRONMENT LATECU_CPU=1)
# These levels turn down a newer toolkit's NVRTC, which leaks when it is unloaded. A leak checker must not meet it.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=.*address")
    set(without_nvrtc LATECU_NVRTC=${CMAKE_CURRENT_BINARY_DIR}/no-nvrtc)
endif()
foreach(level 12.0 11.4)
    latecu_add_test(suite-on-simulator-${level} LABEL suite COMMAND latecu-tests
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim-${level}> ${without_nvrtc})
endforeach()

# Compiled images can only come from NVIDIA's tools. Without them, the tests that need one say so and are skipped.
latecu_find_kernel_compiler(has_nvcc nvcc)
if(has_nvcc)
    function(embed_compiled name)
        set(source ${CMAKE_CURRENT_SOURCE_DIR}/ptx/basic.ptx)
        add_custom_command(OUTPUT ${name} COMMAND ${LATECU_NVCC} ${ARGN} ${source} -o ${name} DEPENDS ${source} VERBATIM)
        latecu_embed(latecu-tests ${name} ${CMAKE_CURRENT_BINARY_DIR}/${name})
    endfunction()
    embed_compiled(basic_sm75_cubin -cubin -arch=sm_75)
    embed_compiled(basic_sm90_cubin -cubin -arch=sm_90)
    # nvcc compresses the PTX, with LZ4 or zstd as its version has it.
    if(NOT LATECU_DECOMPRESSORS)
        set(readable --no-compress)
    endif()
    embed_compiled(basic_fatbin -fatbin ${readable}
        -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_75,code=compute_75)
endif()

# The same sources by each compiler. nvcc 13 knows no architecture before 75.
foreach(compiler clang nvcc)
    latecu_find_kernel_compiler(found ${compiler})
    if(found)
        latecu_add_kernels(latecu-tests by_${compiler} SOURCES cu/intrinsics.cu cu/shapes.cu COMPILER ${compiler}
            ARCHITECTURES 75)
    endif()
endforeach()
