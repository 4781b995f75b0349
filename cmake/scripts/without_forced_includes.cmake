# A compiler launcher that leaves the -include options out of a command.
# Usage: cmake -P without_forced_includes.cmake -- COMPILER ARGUMENT...
cmake_minimum_required(VERSION 3.22)

set(command "")
set(skip_next FALSE)
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 4 ${last})
    set(word "${CMAKE_ARGV${index}}")
    if(skip_next)
        set(skip_next FALSE)
    elseif(word MATCHES "^--?include$")
        set(skip_next TRUE)
    elseif(NOT word MATCHES "^(-include|--include=|-Wp,-include,)")
        # Named and not pasted, so that a semicolon or a bracket in a word stays as it is.
        string(APPEND command " \"\${CMAKE_ARGV${index}}\"")
    endif()
endforeach()
cmake_language(EVAL CODE "execute_process(COMMAND ${command} COMMAND_ERROR_IS_FATAL ANY)")
