/* An NVML with two cards. The first has MIG instances in the first and last of its three places. */
#include <stdio.h>
#include <string.h>

enum { invalid_argument = 2, not_found = 6 };

struct device {
    const char* uuid;
    unsigned long long free_bytes;
    const struct device* parent;
};

static const struct device devices[] = {
    {"GPU-00000000-0000-0000-0000-00000000000a", 8000, NULL},
    {"GPU-00000000-0000-0000-0000-00000000000b", 4000, NULL},
    {"MIG-00000000-0000-0000-0000-0000000000a0", 1000, &devices[0]},
    {"MIG-00000000-0000-0000-0000-0000000000a2", 2000, &devices[0]},
};

int nvmlInit_v2(void) {
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = 2;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device** device) {
    *device = &devices[index];
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const struct device** device) {
    for (*device = devices; *device != devices + sizeof devices / sizeof *devices; ++*device)
        if (strcmp((*device)->uuid, uuid) == 0)
            return 0;
    return not_found;
}

int nvmlDeviceGetUUID(const struct device* device, char* uuid, unsigned size) {
    snprintf(uuid, size, "%s", device->uuid);
    return 0;
}

int nvmlDeviceGetMemoryInfo(const struct device* device, unsigned long long total_free_used[3]) {
    total_free_used[0] = total_free_used[1] = device->free_bytes;
    total_free_used[2] = 0;
    return 0;
}

int nvmlDeviceGetMigMode(const struct device* device, unsigned* current, unsigned* pending) {
    *current = *pending = device == &devices[0];
    return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct device* device, unsigned* count) {
    *count = device == &devices[0] ? 3 : 0;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const struct device* device, unsigned index, const struct device** instance) {
    if (device != &devices[0] || index == 1)
        return not_found;
    *instance = &devices[2 + index / 2];
    return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const struct device* instance, const struct device** device) {
    *device = instance->parent;
    return instance->parent ? 0 : invalid_argument;
}
