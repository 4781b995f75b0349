# Real compilers' output, through the public wrappers. The same program passes on a GPU.
# nvcc takes 20 seconds over it, so only an optimised build has nvcc's part unless this is set.
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(LATECU_NVCC_CORPUS "Compile the tests of CUB, cooperative groups and libdevice with nvcc" ${is_release})

latecu_add_program(latecu-corpus corpus.cpp handwritten.cpp libraries.cpp mistakes.cpp patterns.cpp twins.cpp)
target_link_libraries(latecu-corpus PRIVATE latecu::latecu latecu::cpu latecu-test-support)
target_compile_definitions(latecu-corpus PRIVATE LATECU_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels/")
add_dependencies(latecu-corpus latecu-sim)
latecu_add_test(corpus LABEL sim COMMAND latecu-corpus
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim> ${allow_racing_kernels})
latecu_add_test(corpus-on-cpu LABEL cpu COMMAND latecu-corpus ENVIRONMENT LATECU_CPU=1 ${allow_racing_kernels})

latecu_find_kernel_compiler(clang clang)
if(clang)
    target_compile_definitions(latecu-corpus PRIVATE LATECU_CLANG_CORPUS)
    foreach(source mistakes patterns)
        latecu_add_kernels(latecu-corpus ${source}_by_clang SOURCES kernels/${source}.cu COMPILER clang ARCHITECTURES 75
            OPTIONS -gline-directives-only -UNDEBUG)
    endforeach()
endif()

latecu_find_kernel_compiler(nvcc nvcc)
if(nvcc AND LATECU_NVCC_CORPUS)
    target_compile_definitions(latecu-corpus PRIVATE LATECU_NVCC_CORPUS)
    # The program finds these beside itself. They are PTX alone, since machine code would take as long again.
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin/corpus")
    set(flags_75 -arch=compute_75 -lineinfo)
    set(flags_90 -arch=compute_90 -lineinfo)
    set(flags_debug -arch=compute_80 -G)
    foreach(source cub groups mistakes numbers patterns twins)
        foreach(variant 75 90 debug)
            set(ptx "${PROJECT_BINARY_DIR}/bin/corpus/${source}-${variant}.ptx")
            add_custom_command(OUTPUT "${ptx}"
                COMMAND "${LATECU_NVCC}" -ptx -std=c++17 ${flags_${variant}} -o "${ptx}"
                        "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}.cu"
                DEPENDS kernels/${source}.cu kernels/common.cuh kernels/mathematics.cuh
                VERBATIM)
            target_sources(latecu-corpus PRIVATE "${ptx}")
        endforeach()
    endforeach()
endif()
