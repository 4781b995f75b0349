if(LATECU_BUILD_EXAMPLES)
    add_subdirectory(pictures)
    add_subdirectory(vector_add)
endif()
