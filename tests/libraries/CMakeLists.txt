add_subdirectory(cusparse)
add_subdirectory(nvrtc)
