/* Functions whose arguments travel in every way that a calling convention has. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct odd_small {
    float x, y;
};

struct odd_mixed {
    double weight;
    long long count;
};

struct odd_large {
    long long words[5];
};

double odd_sum(int count, ...);
double odd_many(int a, double b, int c, double d, int e, double f, int g, double h, int i, double j, int k, double l,
                int m, double n, int o, double p, int q, double r);
float odd_floats(float a, float b, float c);
double odd_structs(struct odd_small small, struct odd_mixed mixed, struct odd_large large);
double odd_long_double(long double a, long double b);
int odd_status(void);
size_t odd_size(void);
const char* odd_text(void);

/* The library has neither. */
int odd_later(void);
const char* oddGetErrorString(int status);

#ifdef __cplusplus
}
#endif
