# Compiling with the real NVRTC is part of the suite.
target_sources(latecu-tests PRIVATE nvrtc_test.cpp)
target_link_libraries(latecu-tests PRIVATE latecu::nvrtc)

# The search for it, against purpose-built libraries.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

latecu_add_program(latecu-nvrtc-report report.cpp)
target_link_libraries(latecu-nvrtc-report PRIVATE latecu::nvrtc)
latecu_add_program(latecu-nvrtc-tests search_test.cpp)
target_link_libraries(latecu-nvrtc-tests PRIVATE latecu-test-support)
add_dependencies(latecu-nvrtc-tests latecu-nvrtc-report latecu-sim latecu-sim-12.0 latecu-sim-11.4)

if(TARGET latecu::dropin_nvrtc_12)
    set(report latecu-nvrtc-report-with-dropin)
    latecu_add_program(${report} report.cpp)
    target_link_libraries(${report} PRIVATE latecu::nvrtc latecu::dropin_nvrtc_12)
    target_link_options(${report} PRIVATE LINKER:--undefined=nvrtcVersion) # As a call to it would.
    target_compile_definitions(latecu-nvrtc-tests PRIVATE REPORT_WITH_DROPIN="${report}")
    add_dependencies(latecu-nvrtc-tests ${report})
endif()

function(latecu_add_fake_nvrtc name soname)
    add_library(fake-nvrtc-${name} MODULE fake.c)
    latecu_configure_target(fake-nvrtc-${name})
    set_target_properties(fake-nvrtc-${name} PROPERTIES
        PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-nvrtc)
    target_compile_definitions(fake-nvrtc-${name} PRIVATE ${ARGN})
    target_link_options(fake-nvrtc-${name} PRIVATE LINKER:-soname,${soname})
    target_link_libraries(fake-nvrtc-${name} PRIVATE ${CMAKE_DL_LIBS})
    add_dependencies(latecu-nvrtc-tests fake-nvrtc-${name})
endfunction()

foreach(major 11 12 13)
    latecu_add_fake_nvrtc(${major} libnvrtc.so.${major} MAJOR=${major})
    latecu_add_fake_nvrtc(builtins-${major} libnvrtc-builtins.so.${major}.77)
endforeach()
latecu_add_fake_nvrtc(mute libnvrtc.so.13 MAJOR=0)

latecu_add_test(nvrtc-search LABEL nvrtc COMMAND latecu-nvrtc-tests)
