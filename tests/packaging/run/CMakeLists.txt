# latecu-run under CTest. CLIENT is driver_client.c, already built.
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(latecu REQUIRED COMPONENTS run)

enable_testing()
add_test(NAME right COMMAND latecu::run -- ${CLIENT})
add_test(NAME racy COMMAND latecu::run -- ${CLIENT} race)
set_tests_properties(racy PROPERTIES WILL_FAIL ON)
