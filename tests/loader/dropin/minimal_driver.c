/* The least that counts as a driver. */
int cuInit(unsigned int flags) {
    (void)flags;
    return 0;
}

int cuDriverGetVersion(int* version) {
    *version = 11040;
    return 0;
}

int cuDeviceGetCount(int* count) {
    *count = 0;
    return 0;
}
