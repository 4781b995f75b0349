# zstd and LZ4, for the compressed PTX in fatbins. Each is used if its static library is there and can be part of a
# shared one, so that what is built gains no run-time dependency.
option(LATECU_DECOMPRESSORS "Run compressed PTX, with the static libraries of zstd and LZ4 if they are found" ON)

add_library(latecu-decompress OBJECT kernel/decompress.c)
set_target_properties(latecu-decompress PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# Adds the library to the list `libraries`, if it will do.
function(latecu_use_decompressor name call)
    string(TOUPPER ${name} upper)
    find_path(LATECU_${upper}_INCLUDE_DIR ${name}.h)
    find_library(LATECU_${upper}_LIBRARY NAMES lib${name}.a ${name}_static lib${name}_static)
    set(folder "${LATECU_${upper}_INCLUDE_DIR}")
    set(library "${LATECU_${upper}_LIBRARY}")
    if(folder AND library)
        # In a cross build, this machine's C library may lie beside the header, and must stay out of sight.
        set(alone "${CMAKE_CURRENT_BINARY_DIR}/${name}-headers")
        file(GLOB headers "${folder}/${name}*.h")
        file(COPY ${headers} DESTINATION "${alone}")

        include(CheckCSourceCompiles)
        set(CMAKE_REQUIRED_QUIET ON)
        set(CMAKE_REQUIRED_INCLUDES "${alone}")
        set(CMAKE_REQUIRED_LIBRARIES "${library}")
        set(CMAKE_REQUIRED_FLAGS -fPIC)
        set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL)
        check_c_source_compiles("#include <${name}.h>\nint main(void) { return (int)${call}(0, 0, 0, 0); }"
            LATECU_${upper}_LINKS)
    endif()
    if(NOT library OR NOT LATECU_${upper}_LINKS)
        message(STATUS "latecu: no static ${name} library was found, so PTX that is compressed with it needs a GPU")
        return()
    endif()
    target_compile_definitions(latecu-emulator-objects PUBLIC LATECU_HAS_${upper})
    target_compile_definitions(latecu-decompress PRIVATE LATECU_HAS_${upper})
    target_include_directories(latecu-decompress SYSTEM PRIVATE "${alone}")
    set(libraries ${libraries} "${library}" PARENT_SCOPE)
endfunction()

set(libraries "")
if(LATECU_DECOMPRESSORS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_OBJCOPY)
    latecu_use_decompressor(zstd ZSTD_decompress)
    latecu_use_decompressor(lz4 LZ4_decompress_safe)
endif()

# latecu::cpu is an archive, and a program may have a zstd of its own. So the libraries are linked into one object
# beforehand, in which their names are then made local.
set(LATECU_DECOMPRESSORS_OBJECT "")
if(libraries)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/decompressors.o)
    add_custom_command(OUTPUT ${object}
        COMMAND ${CMAKE_LINKER} -r -o ${object} $<TARGET_OBJECTS:latecu-decompress> ${libraries}
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=latecu_* ${object}
        DEPENDS latecu-decompress $<TARGET_OBJECTS:latecu-decompress> ${libraries} VERBATIM)
    add_custom_target(latecu-decompressors DEPENDS ${object})
    add_dependencies(latecu-emulator-objects latecu-decompressors)
    target_link_libraries(latecu-emulator INTERFACE ${object})
    set(LATECU_DECOMPRESSORS_OBJECT ${object} PARENT_SCOPE)
    # A compiler's own form of an object, for link-time optimisation, would hide the names from objcopy.
    target_compile_options(latecu-decompress PRIVATE -fno-lto)
else()
    set_target_properties(latecu-decompress PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
