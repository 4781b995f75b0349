# Host code as nvcc and clang generate it.
latecu_add_cuda_object(first_unit first_unit.cu -arch=sm_75 --extended-lambda)
latecu_add_cuda_object(second_unit second_unit.cu -arch=sm_75 --default-stream=per-thread)
latecu_add_cuda_object(plugin plugin.cu -arch=sm_75 -Xcompiler=-fvisibility=hidden)

set(architectures -arch=sm_75 -gencode=arch=compute_75,code=sm_90)
latecu_add_cuda_object(callee relocatable_callee.cu ${architectures} -rdc=true)
latecu_add_cuda_object(caller relocatable_caller.cu ${architectures} -rdc=true)
add_custom_command(OUTPUT linked.o DEPENDS ${callee} ${caller} VERBATIM
    COMMAND ${LATECU_NVCC} ${architectures} -Xcompiler=-fPIC -dlink ${callee} ${caller} -o linked.o)

set(runtime latecu::dropin_cudart_${CUDAToolkit_VERSION_MAJOR})
latecu_add_program(latecu-runtime-compiled compiled_test.cpp ${first_unit} ${second_unit} ${callee} ${caller} linked.o)
target_include_directories(latecu-runtime-compiled SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(latecu-runtime-compiled PRIVATE ${runtime} latecu::cpu latecu-test-support ${CMAKE_DL_LIBS})
latecu_add_runtime_tests(runtime-compiled latecu-runtime-compiled)

# clang's own driver would run the toolkit's programs with options that they may no longer have.
latecu_find_kernel_compiler(has_clang clang)
target_compile_definitions(latecu-runtime-compiled PRIVATE HAS_CLANG=$<BOOL:${has_clang}>)
if(has_clang)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/clang_unit.cu)
    set(clang ${LATECU_CLANG} -O1 -fPIC -nocudainc -nocudalib --cuda-path=none --cuda-gpu-arch=sm_75
        -Xclang -target-sdk-version=11.5 ${source})
    add_custom_command(OUTPUT clang_unit.o DEPENDS ${source} VERBATIM
        COMMAND ${clang} --cuda-device-only -Xclang -target-feature -Xclang +ptx63 -S -o clang_unit.ptx
        COMMAND ${LATECU_NVCC} -arch=sm_75 --no-compress -fatbin clang_unit.ptx -o clang_unit.fatbin
        COMMAND ${clang} --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang clang_unit.fatbin -c -o clang_unit.o)
    target_sources(latecu-runtime-compiled PRIVATE clang_unit.o)
endif()

add_custom_target(latecu-runtime-plugin-object DEPENDS ${plugin})
foreach(target latecu-runtime-plugin latecu-runtime-plugin-nvidia)
    add_library(${target} MODULE ${plugin})
    set_target_properties(${target} PROPERTIES
        PREFIX "" LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin LATECU_PACK TRUE)
    add_dependencies(${target} latecu-runtime-plugin-object)
    add_dependencies(latecu-runtime-compiled ${target})
endforeach()
target_link_libraries(latecu-runtime-plugin PRIVATE ${runtime})
target_link_libraries(latecu-runtime-plugin-nvidia PRIVATE CUDA::cudart_static)
