add_library(latecu-cpu-choice OBJECT built_in_kernels.cpp choose.cpp)
latecu_configure_part(latecu-cpu-choice)

# emulator/cpu adds the device itself.
latecu_add_library(cpu STATIC $<TARGET_OBJECTS:latecu-cpu-choice>)
latecu_anchor(latecu-cpu latecu_cpu_anchor)
latecu_link_cpp_runtime_for_c(latecu-cpu)

# A shared latecu would go on calling into a plugin that had brought the device.
if(LATECU_SHARED AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    target_link_options(latecu-cpu INTERFACE LINKER:-z,nodelete)
endif()
