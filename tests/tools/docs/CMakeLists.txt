# The manual's C++ blocks compile, and its table from driver function to wrapper is up to date.
if(CMAKE_CROSSCOMPILING OR MSVC)
    return()
endif()

latecu_add_python_test(docs-wrapper-table docs ${PROJECT_SOURCE_DIR}/tools/docs/wrapper_table.py --check)
latecu_add_python_test(docs-examples docs ${PROJECT_SOURCE_DIR}/tools/docs/snippets.py ${CMAKE_CXX_COMPILER})
