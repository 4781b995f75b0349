#include "bytes.h"

char FIRST_BYTE() {
    // The linker's choice of array shows only if the read is not optimised away.
    return static_cast<char>(*static_cast<const volatile unsigned char*>(bytes));
}
