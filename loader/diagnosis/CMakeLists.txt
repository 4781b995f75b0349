target_sources(latecu PRIVATE
    attributes.cpp
    candidates.cpp
    capabilities.cpp
    devices.cpp
    features.cpp
    ignored_variables.cpp
    image_info.cpp
    probe.cpp
    probe_in_c.cpp
    requirements.cpp
    requirements_text.cpp
    suitability.cpp
    explain.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_sources(latecu PRIVATE platform_linux.cpp)
else()
    target_sources(latecu PRIVATE platform_other.cpp)
endif()
