# The manual's C++ blocks compile, its links lead somewhere, and its table of wrappers is up to date.
if(CMAKE_CROSSCOMPILING OR MSVC)
    return()
endif()

latecu_add_python_test(docs-wrapper-table docs ${PROJECT_SOURCE_DIR}/tools/docs/wrapper_table.py --check)
latecu_add_python_test(docs-examples docs ${PROJECT_SOURCE_DIR}/tools/docs/snippets.py ${CMAKE_CXX_COMPILER})
latecu_add_python_test(docs-links docs ${PROJECT_SOURCE_DIR}/tools/docs/links.py)
