# Parses PTX and runs it. What links these objects links those of latecu-support too.
add_library(latecu-ptx OBJECT
    syntax/body.cpp syntax/constants.cpp syntax/declarations.cpp syntax/facts.cpp syntax/grammar.cpp
    syntax/instructions.cpp syntax/operands.cpp syntax/parse.cpp syntax/scopes.cpp syntax/tokens.cpp syntax/words.cpp)
latecu_configure_target(latecu-ptx)
latecu_set_visibility(latecu-ptx)
target_include_directories(latecu-ptx PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(latecu-ptx SYSTEM PRIVATE
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
