// A kernel that is built only for architectures from 80 on.
extern "C" __global__ void answer(int* result) {
    *result = 42;
}
