# The target latecu-pack and the install component "pack", from which tools/pack makes its folder.
#
# Every program under tools/, examples/ and tests/api/ is packed, with the simulator and the other libraries that they
# load, and run.sh runs each. These properties of a target change that:
#   LATECU_PACK            TRUE packs a target from any other folder
#   LATECU_PACK_ARGUMENTS  the program's arguments in run.sh
#   LATECU_PACK_ONLY       TRUE for a helper program, which run.sh does not start

add_custom_target(latecu-pack)
set(programs "")
latecu_list_targets(targets "${PROJECT_SOURCE_DIR}")
foreach(target IN LISTS targets)
    foreach(property TYPE SOURCE_DIR LIBRARY_OUTPUT_DIRECTORY LATECU_PACK LATECU_PACK_ARGUMENTS LATECU_PACK_ONLY)
        get_property(target_${property} TARGET ${target} PROPERTY ${property})
    endforeach()
    file(RELATIVE_PATH source "${PROJECT_SOURCE_DIR}" "${target_SOURCE_DIR}")
    if(NOT target_LATECU_PACK AND NOT source MATCHES "^(tools|examples|tests/api|emulator/sim)")
        continue()
    endif()

    if(target_TYPE STREQUAL "EXECUTABLE")
        set(destination bin)
        if(NOT target_LATECU_PACK_ONLY)
            list(JOIN target_LATECU_PACK_ARGUMENTS " " arguments)
            string(APPEND programs "$<TARGET_FILE_NAME:${target}> ${arguments}\n")
        endif()
    elseif(target_TYPE MATCHES "SHARED|MODULE" AND target_LIBRARY_OUTPUT_DIRECTORY)
        file(RELATIVE_PATH destination "${PROJECT_BINARY_DIR}" "${target_LIBRARY_OUTPUT_DIRECTORY}")
    else()
        continue()
    endif()
    add_dependencies(latecu-pack ${target})
    install(TARGETS ${target} DESTINATION ${destination} COMPONENT pack EXCLUDE_FROM_ALL)
endforeach()

file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/programs.txt" CONTENT "${programs}")
install(FILES "${PROJECT_BINARY_DIR}/programs.txt" DESTINATION . COMPONENT pack EXCLUDE_FROM_ALL)
install(PROGRAMS tools/shell/run_pack.sh RENAME run.sh DESTINATION . COMPONENT pack EXCLUDE_FROM_ALL)
