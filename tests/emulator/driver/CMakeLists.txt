# These test the emulated driver through the simulator, at each of its CUDA versions.
target_sources(latecu-sim-tests PRIVATE
    contexts.cpp device_runtime.cpp fatbins.cpp faults.cpp graph_rules.cpp graphs.cpp kernels.cpp memory.cpp modules.cpp
    block_memory.cpp refusals.cpp streams.cpp textures.cpp)
set_property(SOURCE fatbins.cpp TARGET_DIRECTORY latecu-sim-tests
    APPEND PROPERTY COMPILE_DEFINITIONS HAS_DECOMPRESSORS=$<BOOL:${LATECU_DECOMPRESSORS}>)

latecu_add_program(latecu-personality-tests personality.cpp)
target_link_libraries(latecu-personality-tests PRIVATE latecu-emulator latecu-test-support)
target_compile_definitions(latecu-personality-tests PRIVATE
    LATECU_NOT_MODELLED_PAGE="${PROJECT_SOURCE_DIR}/docs/not-modelled.md")
latecu_add_test(emulator-personality LABEL sim COMMAND latecu-personality-tests)

add_subdirectory(differential)
add_subdirectory(sampling)
