#include "latecu_maths.h"

#include <stdio.h>

int cufftGetProperty(int property, int* value);

int main(void) {
    int major = 0;
    const int status = cufftGetProperty(0, &major);
    printf("status %d, major %d, loaded %d\n", status, major, latecu_maths_library().loaded);
    return 0;
}
