# These reach the driver's objects by way of the simulator, at each of its levels.
target_sources(latecu-sim-tests PRIVATE
    contexts.cpp fatbins.cpp faults.cpp graph_rules.cpp graphs.cpp kernels.cpp memory.cpp modules.cpp streams.cpp
    textures.cpp)
get_target_property(decompressors latecu-emulator-objects INTERFACE_COMPILE_DEFINITIONS)
foreach(name ZSTD LZ4)
    string(FIND "${decompressors}" LATECU_HAS_${name} position)
    set_property(SOURCE fatbins.cpp TARGET_DIRECTORY latecu-sim-tests
        APPEND PROPERTY COMPILE_DEFINITIONS HAS_${name}=$<NOT:$<EQUAL:${position},-1>>)
endforeach()

latecu_add_program(latecu-personality-tests personality.cpp)
target_link_libraries(latecu-personality-tests PRIVATE latecu-emulator latecu-test-support)
latecu_add_test(emulator-personality LABEL sim COMMAND latecu-personality-tests)
