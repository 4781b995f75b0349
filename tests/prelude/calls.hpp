// What the kernel of calls.cu takes and gives.
#pragma once

/// A thread's operands. The 32-bit integers are the low halves of `integers`.
struct Operands {
    float floats[3];
    double doubles[3];
    unsigned long long integers[3];
};

/// The bits of one call's result, and of the memory that it was given to change. Every NaN is made the same.
struct Outcome {
    unsigned long long result;
    unsigned long long cell;
};
