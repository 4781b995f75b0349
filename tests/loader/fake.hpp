// How a fake library behaves. There is one build of each; a test copies the file and writes these settings into it.
#pragma once

struct Fake {
    char tag[16] = "fake"; ///< Starts each event that it prints: "fake loaded", "fake init", "fake unloaded".
    int version = 13020;   ///< With 0, cuDriverGetVersion writes nothing.
    int version_result = 0;
    int init_result = 0;
    int init_failures = 1 << 30; ///< How many calls of cuInit return `init_result` before it succeeds.
    int device_count = 1;
    int count_result = 0;
    int architectures[2] = {}; ///< Of the first two devices: 75 is compute capability 7.5.
};

/// The settings, behind a text by which to find them in the file.
struct MarkedFake {
    char marker[24] = "latecu fake settings";
    Fake settings;
};
