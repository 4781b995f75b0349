# The libraries that latecu-run puts in place of NVIDIA's. They are linked from the objects of the static ones.
set(run_libraries "")

# Adds a library that has `name` as its file's name and its soname, in a folder of the build tree.
function(latecu_add_replacement target folder name)
    add_library(${target} SHARED ${ARGN})
    latecu_configure_target(${target})
    set_target_properties(${target} PROPERTIES
        PREFIX "" OUTPUT_NAME ${name} SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    if(folder STREQUAL "run")
        set(run_libraries ${run_libraries} ${target} PARENT_SCOPE)
    endif()
endfunction()

# Exports only the symbols that match `patterns`, under `version` unless that is empty.
function(latecu_export_only target version patterns)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${version} {\nglobal: ${patterns};\nlocal: *;\n};\n")
    # Its own functions must not be taken for a drop-in's in the program, and its threads outlive any dlclose.
    target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-Bsymbolic LINKER:-z,nodelete)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# Adds an empty library that only depends on another. Once it is loaded, dlopen gives it for `name` without a search,
# and dlsym goes on to the other. A symbolic link would not do, since a program's run path is searched before ours.
function(latecu_add_alias target name library)
    file(CONFIGURE OUTPUT empty.c CONTENT "typedef int not_an_empty_translation_unit;\n")
    latecu_add_replacement(${target} run ${name} ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
    target_link_libraries(${target} PRIVATE -Wl,--push-state,--no-as-needed ${library} -Wl,--pop-state)
    set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
    set(run_libraries ${run_libraries} PARENT_SCOPE)
endfunction()

latecu_add_replacement(latecu-cpu-driver cpu libcuda.so.1 ${PROJECT_SOURCE_DIR}/emulator/cpu/shared_library.cpp
    $<TARGET_OBJECTS:latecu-cpu-objects> $<TARGET_OBJECTS:latecu-emulator-exports>)
target_link_libraries(latecu-cpu-driver PRIVATE latecu-emulator)
latecu_export_only(latecu-cpu-driver "" "cu[A-Z]*;latecu_cpu_driver")

foreach(major 12 13)
    set(target latecu-cudart-${major})
    latecu_add_replacement(${target} run libcudart.so.${major}
        ${PROJECT_SOURCE_DIR}/runtime/exports.cpp $<TARGET_OBJECTS:latecu-runtime-objects>)
    latecu_optimise_for_size(${target})
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_compile_definitions(${target} PRIVATE LATECU_CUDA_MAJOR=${major} LATECU_SHARED_RUNTIME)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${target} PRIVATE latecu::latecu latecu::trace)
    # NVIDIA's symbols have the soname as their version, and programs ask for that.
    latecu_export_only(${target} libcudart.so.${major} "cuda*;__cuda*")
endforeach()

# Either device serves to link the first, as both have the same soname.
latecu_add_alias(latecu-cuda-alias libcuda.so latecu-cpu-driver)
latecu_add_alias(latecu-cudart-alias libcudart.so latecu-cudart-13)
set_property(GLOBAL PROPERTY LATECU_RUN_LIBRARIES ${run_libraries})
