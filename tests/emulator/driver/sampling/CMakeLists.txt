# One program holds textures and surfaces to a GPU's answers. With --record, on a GPU, it prints gpu-answers.txt.
latecu_add_program(latecu-texture-differential cases.cpp kernel.cpp main.cpp recording.cpp run.cpp)
target_link_libraries(latecu-texture-differential PRIVATE latecu::latecu latecu::cpu fmt::fmt-header-only)
target_include_directories(latecu-texture-differential PRIVATE ${PROJECT_SOURCE_DIR})
latecu_embed(latecu-texture-differential gpu_answers gpu-answers.txt)
set_target_properties(latecu-texture-differential PROPERTIES LATECU_PACK TRUE)

add_dependencies(latecu-texture-differential latecu-sim)
latecu_add_test(texture-differential-on-simulator LABEL sim COMMAND latecu-texture-differential
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
latecu_add_test(texture-differential-on-cpu LABEL sim COMMAND latecu-texture-differential ENVIRONMENT LATECU_CPU=1)
