foreach(name every_export oddities)
    add_library(fake-${name} MODULE ${name}.c)
    latecu_configure_target(fake-${name})
    target_include_directories(fake-${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_options(fake-${name} PRIVATE -O0 -g0 -fno-sanitize=all)
    set_target_properties(fake-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
endforeach()

latecu_add_dropin(oddities TITLE "The \"odd\" one" FILE_NAMES liboddities.so.1 oddities.dll
    NOT_INITIALIZED 1001 NOT_SUPPORTED 3000
    FUNCTIONS odd_status odd_later oddGetErrorString
    RETURNS_TEXT odd_text RETURNS_INTEGER odd_size RETURNS_FLOAT odd_floats RETURNS_DOUBLE odd_sum odd_many odd_structs
    odd_long_double)

latecu_add_program(latecu-dropin-report report.c)
target_link_libraries(latecu-dropin-report PRIVATE
    latecu::dropin_cublas_12 latecu::dropin_cufft_12 latecu::dropin_curand_12 latecu::dropin_cusolver_12
    latecu::dropin_cusparse_12)

latecu_add_program(latecu-library-dropin-tests dropin_test.cpp)
get_property(dropins GLOBAL PROPERTY LATECU_DROPIN_NAMES)
list(TRANSFORM dropins REPLACE ".+" "latecu::dropin_\\0_13")
target_link_libraries(latecu-library-dropin-tests PRIVATE ${dropins} oddities latecu-test-support)
target_compile_definitions(latecu-library-dropin-tests PRIVATE REPORT="$<TARGET_FILE_NAME:latecu-dropin-report>")
add_dependencies(latecu-library-dropin-tests latecu-dropin-report latecu-sim latecu-sim-12.0
    fake-every_export fake-oddities fake-math-12 fake-math-13)
latecu_add_test(library-dropins LABEL libraries/dropin COMMAND latecu-library-dropin-tests)
