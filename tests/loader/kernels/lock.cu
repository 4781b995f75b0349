// Each lane of a warp takes one lock in turn, and gives up after a bounded wait. With the scheduling of architectures
// before 70, the first lane to get the lock cannot go on until the others have given up.
extern "C" __global__ void take_in_turn(int* lock, int* served, int* architecture) {
    constexpr int most_tries = 200000;
    *architecture = __CUDA_ARCH__;
    int tries = 0;
    while (atomicCAS(lock, 0, 1) != 0 && ++tries < most_tries) {
    }
    if (tries < most_tries) {
        *static_cast<volatile int*>(served) = *static_cast<volatile int*>(served) + 1;
        __threadfence();
        atomicExch(lock, 0);
    }
}
