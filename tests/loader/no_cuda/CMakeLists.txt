# Links the library as it is on macOS and the BSDs, where CUDA does not exist. These objects displace the archive's.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR LATECU_SHARED)
    return()
endif()

latecu_add_program(latecu-no-cuda-tests no_cuda.cpp
    ${PROJECT_SOURCE_DIR}/loader/core/no_cuda/os.cpp ${PROJECT_SOURCE_DIR}/loader/diagnosis/platform_other.cpp
    ${PROJECT_SOURCE_DIR}/support/host/other.cpp ${PROJECT_SOURCE_DIR}/libraries/catalog/file_contents_other.cpp
    $<FILTER:$<TARGET_OBJECTS:latecu-core>,EXCLUDE,/linux/>)
target_link_libraries(latecu-no-cuda-tests PRIVATE latecu::latecu latecu-test-support)
latecu_add_test(no-cuda-platform LABEL no_cuda COMMAND latecu-no-cuda-tests ENVIRONMENT LATECU_DRIVER= LATECU_DISABLE=)
