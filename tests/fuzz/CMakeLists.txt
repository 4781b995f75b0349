# A short, seeded run of libFuzzer on each parser, in builds by clang with the address sanitizer.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_FLAGS MATCHES "sanitize=address")
    # clang-tidy learns from this how the file is compiled.
    add_library(latecu-fuzz-sources OBJECT images.cpp)
    latecu_configure_part(latecu-fuzz-sources)
    return()
endif()

# The parser's sources are compiled again, with the coverage that guides the fuzzer. What they call is linked as it is.
function(latecu_add_fuzzer name entry parser runs)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parser}/*.cpp)
    latecu_add_program(latecu-fuzz-${name} ${entry} ${sources})
    latecu_configure_part(latecu-fuzz-${name})
    target_compile_options(latecu-fuzz-${name} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(latecu-fuzz-${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(latecu-fuzz-${name} PRIVATE latecu-fuzz-rest)
    list(JOIN ARGN "," seeds)
    latecu_add_test(fuzz-${name} LABEL fuzz
        COMMAND latecu-fuzz-${name} -seed=1 -runs=${runs} -max_len=8192 -verbosity=0 -seed_inputs=${seeds})
endfunction()

add_library(latecu-fuzz-rest STATIC $<TARGET_OBJECTS:latecu-ptx> $<TARGET_OBJECTS:latecu-support>)
set_target_properties(latecu-fuzz-rest PROPERTIES LINKER_LANGUAGE CXX)

file(GLOB seeds ${PROJECT_SOURCE_DIR}/tests/api/ptx/*.ptx)
latecu_add_fuzzer(ptx ../emulator/ptx/syntax/fuzz.cpp emulator/ptx/syntax 10000 ${seeds})

# The suite's build has nvcc make these.
if(LATECU_NVCC)
    list(APPEND seeds ${PROJECT_BINARY_DIR}/tests/api/basic_sm90_cubin ${PROJECT_BINARY_DIR}/tests/api/basic_fatbin)
endif()
latecu_add_fuzzer(images images.cpp support/image 100000 ${seeds})
add_dependencies(latecu-fuzz-images latecu-tests)
