#include "features.h"
#include "large.h"
#include "object.h"

#include <cstdint>
#include <cstdio>

char first_byte0();
char first_byte1();
char first_byte2();
char first_byte3();

int main() {
    const auto addresses = reinterpret_cast<std::uintptr_t>(object) | reinterpret_cast<std::uintptr_t>(large);
    std::printf("%c%c%c%c %c %.3s %s %zu %d\n", first_byte0(), first_byte1(), first_byte2(), first_byte3(), features[0],
                object + 1, addresses % 16 == 0 ? "aligned" : "unaligned", sizeof large, large[sizeof large - 1]);
}
