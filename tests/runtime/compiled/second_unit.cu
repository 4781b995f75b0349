#include "units.hpp"

namespace {

__device__ int total = 5000;
__constant__ int step = 20;

__global__ void add_variables(int* word, int added) {
    *word = total + step + added;
}

} // namespace

int second_unit::by_template() {
    int* const word = new_word();
    multiply<3><<<1, 1>>>(word, 6);
    return value_of(word);
}

int second_unit::by_own_variables(int added) {
    int* const word = new_word();
    add_variables<<<1, 1>>>(word, added);
    return value_of(word);
}

void second_unit::launch_on_default_stream(int* word) {
    add_variables<<<1, 1>>>(word, 0);
}
