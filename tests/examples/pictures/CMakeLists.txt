# The examples that write pictures: as they are, and linked with a set-up of the simulator.
add_library(picture-setup OBJECT simulated.cpp)
latecu_configure_target(picture-setup)
target_include_directories(picture-setup PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(picture-setup PUBLIC example-common)

latecu_add_program(latecu-picture-tests pictures_test.cpp)
target_link_libraries(latecu-picture-tests PRIVATE example-common latecu-test-support)
add_dependencies(latecu-picture-tests latecu-sim)

function(add_simulated_example name folder)
    latecu_add_program(simulated-${name} ${PROJECT_SOURCE_DIR}/examples/${folder}/main.cpp)
    target_link_libraries(simulated-${name} PRIVATE picture-setup)
    add_dependencies(latecu-picture-tests simulated-${name})
endfunction()

function(add_picture_test name)
    add_dependencies(latecu-picture-tests ${name})
    latecu_add_test(example-${name} LABEL pictures COMMAND latecu-picture-tests --test-suite=${name}
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
endfunction()

add_simulated_example(opengl-draw opengl_draw)
latecu_embed(simulated-opengl-draw ripples_ptx ${PROJECT_SOURCE_DIR}/examples/opengl_draw/ripples.ptx)
add_picture_test(opengl-draw)

# The example itself has nvcc's kernels where there is an nvcc, and this copy has clang's.
latecu_find_kernel_compiler(has_clang clang)
if(has_clang AND TARGET image-filter)
    add_simulated_example(image-filter image_filter)
    latecu_add_kernels(simulated-image-filter filters COMPILER clang
        SOURCES ${PROJECT_SOURCE_DIR}/examples/image_filter/filters.cu)
    target_link_libraries(simulated-image-filter PRIVATE latecu::cpu)
    add_picture_test(image-filter)
else()
    latecu_skip_test(example-image-filter pictures clang)
endif()

# The system's OpenGL is not built with our sanitizers, and keeps memory until exit.
latecu_add_test(example-real-opengl LABEL pictures COMMAND latecu-picture-tests --test-suite=real-opengl
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim> ASAN_OPTIONS=detect_leaks=0 LP_NUM_THREADS=0
                MESA_SHADER_CACHE_DISABLE=true)
