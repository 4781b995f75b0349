# Precompiled headers for the large targets. They would hide a missing #include, so plain builds go without.
set(standard_headers <algorithm> <array> <atomic> <memory> <mutex> <optional> <span> <stdexcept> <string> <vector>)
target_precompile_headers(latecu PRIVATE ${standard_headers} <latecu/latecu.hpp>)
foreach(target latecu-emulator-objects latecu-sim-model)
    target_precompile_headers(${target} PRIVATE ${standard_headers} <functional> <map> <set> <thread>)
endforeach()
if(LATECU_BUILD_TESTS)
    target_precompile_headers(latecu-tests PRIVATE ${standard_headers} <thread> tests/api/suite.hpp)
endif()
