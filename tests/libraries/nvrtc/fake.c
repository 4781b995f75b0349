// An NVRTC of version MAJOR.77, which no real one has. Its "code" is the options that it was given.
// Without MAJOR it has none of the functions, and serves as the builtins library.
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

int fake_nvrtc;

#ifdef MAJOR

static char code[4096];

int nvrtcVersion(int* major, int* minor) {
    *major = MAJOR;
    *minor = 77;
    return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
    *count = 3;
    return 0;
}

int nvrtcGetSupportedArchs(int* numbers) {
    memcpy(numbers, (int[]){90, MAJOR == 11 ? 35 : MAJOR == 12 ? 50 : 75, 80}, 3 * sizeof(int));
    return 0;
}

// Like the real one, it opens its builtins by bare name, and only now. Like 12.4, it changes the locale.
int nvrtcCompileProgram(void* program, int count, const char* const* options) {
    (void)program;
    static locale_t own;
    uselocale(own = own ? own : newlocale(LC_ALL_MASK, "C", NULL));
    snprintf(code, sizeof code, "libnvrtc-builtins.so.%d.77", MAJOR);
    if (!dlopen(code, RTLD_NOW))
        return 7;
    code[0] = '\0';
    for (int i = 0; i < count; ++i)
        snprintf(code + strlen(code), sizeof code - strlen(code), "[%s]", options[i]);
    return 0;
}

int nvrtcGetPTXSize(void* program, size_t* size) {
    (void)program;
    *size = strlen(code) + 1;
    return 0;
}

int nvrtcGetCUBINSize(void* program, size_t* size) {
    (void)program;
    *size = strstr(code, "=sm_") ? strlen(code) + 1 : 0;
    return 0;
}

int nvrtcGetPTX(void* program, char* out) {
    (void)program;
    strcpy(out, code);
    return 0;
}

int nvrtcGetCUBIN(void* program, char* out) {
    return nvrtcGetPTX(program, out);
}

const char* nvrtcGetErrorString(void) {
    return NULL;
}

#define DOES_NOTHING(name)                                                                                             \
    int name(void) {                                                                                                   \
        return 0;                                                                                                      \
    }
DOES_NOTHING(nvrtcCreateProgram)
DOES_NOTHING(nvrtcDestroyProgram)
DOES_NOTHING(nvrtcAddNameExpression)
DOES_NOTHING(nvrtcGetLoweredName)
DOES_NOTHING(nvrtcGetProgramLogSize)
DOES_NOTHING(nvrtcGetProgramLog)

#endif
