/* A library for testing calling conventions. Its functions join their arguments into one number, a digit each. */
#include "oddities.h"

#include <stdarg.h>

double odd_sum(int count, ...) {
    double sum = 0;
    va_list arguments;
    va_start(arguments, count);
    while (count-- > 0)
        sum = 10 * sum + va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

double odd_many(int a, double b, int c, double d, int e, double f, int g, double h, int i, double j, int k, double l,
                int m, double n, int o, double p, int q, double r) {
    return odd_sum(9, a * b, c * d, e * f, g * h, i * j, k * l, m * n, o * p, q * r);
}

float odd_floats(float a, float b, float c) {
    return (float)odd_sum(3, a, b, c);
}

double odd_structs(struct odd_small small, struct odd_mixed mixed, struct odd_large large) {
    return odd_sum(6, small.x, small.y, mixed.weight, (double)mixed.count, (double)large.words[0],
                   (double)large.words[4]);
}

double odd_long_double(long double a, long double b) {
    return odd_sum(2, (double)a, (double)b);
}

int odd_status(void) {
    return 0;
}

size_t odd_size(void) {
    return (size_t)-1;
}

const char* odd_text(void) {
    return "odd";
}
