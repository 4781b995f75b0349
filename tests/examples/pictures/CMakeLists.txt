# The examples that write pictures: as they are, and linked with twins of their kernels for the simulator.
add_library(picture-twins OBJECT twins.cpp)
latecu_configure_target(picture-twins)
target_include_directories(picture-twins PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(picture-twins PUBLIC example-common)

function(add_simulated_example name folder kernel)
    set(source ${PROJECT_SOURCE_DIR}/examples/${folder})
    latecu_add_program(simulated-${name} ${source}/main.cpp)
    latecu_embed(simulated-${name} ${kernel}_ptx ${source}/${kernel}.ptx)
    target_link_libraries(simulated-${name} PRIVATE picture-twins)
    add_dependencies(latecu-picture-tests ${name} simulated-${name})
    latecu_add_test(example-${name} LABEL pictures COMMAND latecu-picture-tests --test-suite=${name}
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
endfunction()

latecu_add_program(latecu-picture-tests pictures_test.cpp)
target_link_libraries(latecu-picture-tests PRIVATE example-common latecu-test-support)
add_dependencies(latecu-picture-tests latecu-sim)
add_simulated_example(image-filter image_filter blur)
add_simulated_example(opengl-draw opengl_draw ripples)

# The system's OpenGL is not built with our sanitizers, and keeps memory until exit.
latecu_add_test(example-real-opengl LABEL pictures COMMAND latecu-picture-tests --test-suite=real-opengl
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim> ASAN_OPTIONS=detect_leaks=0 LP_NUM_THREADS=0
                MESA_SHADER_CACHE_DISABLE=true)
