// What the purpose-built cuSPARSE shows to the test, through its export fake_cusparse().
#pragma once

struct FakeCusparse {
    void* (*current_context)() = nullptr;

    // What the next such call returns.
    int create_status = 0;
    int set_stream_status = 0;
    int destroy_status = 0;

    int live_handles = 0;
    void* created_in = nullptr;
    void* destroyed_in = nullptr;
};
