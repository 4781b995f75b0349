/* A C program written against nvml.h. The simulator is told that another process holds 4096 bytes at 42% load. */
#include <nvml.h>
#include <stdio.h>

#define EXPECT(condition)                                                                                              \
    if (!(condition))                                                                                                  \
    return printf("failed: %s\n", #condition), 1

int main(void) {
    unsigned count = 0;
    nvmlDevice_t gpu;
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    nvmlUtilization_t load;
    nvmlProcessInfo_t process;

    EXPECT(nvmlDeviceGetCount(&count) == NVML_ERROR_UNINITIALIZED);
    EXPECT(nvmlInit() == NVML_SUCCESS);
    EXPECT(nvmlDeviceGetHandleByIndex(1, &gpu) == NVML_ERROR_INVALID_ARGUMENT);
    EXPECT(nvmlDeviceGetHandleByIndex(0, &gpu) == NVML_SUCCESS);
    EXPECT(nvmlDeviceGetMemoryInfo_v2(gpu, &memory) == NVML_SUCCESS);
    EXPECT(memory.used == 4096 && memory.free == memory.total - 4096);
    EXPECT(nvmlDeviceGetUtilizationRates(gpu, &load) == NVML_SUCCESS && load.gpu == 42);
    EXPECT(nvmlDeviceGetComputeRunningProcesses(gpu, &count, NULL) == NVML_ERROR_INSUFFICIENT_SIZE && count == 1);
    EXPECT(nvmlDeviceGetComputeRunningProcesses(gpu, &count, &process) == NVML_SUCCESS);
    EXPECT(process.usedGpuMemory == 4096);
    EXPECT(nvmlDeviceGetFanSpeed(gpu, &count) == NVML_ERROR_FUNCTION_NOT_FOUND);
    EXPECT(nvmlShutdown() == NVML_SUCCESS);
    return 0;
}
