// The memory budget, on a mock host.
#include "emulator/cpu/memory_budget.hpp"
#include "emulator/driver/core/refusal.hpp"
#include "tests/harness/test.hpp"

using namespace latecu;

namespace {

constexpr std::size_t mebibyte = 1 << 20;

std::size_t available = 0;
int measurements = 0;

detail::host::Memory measure() {
    ++measurements;
    return {1024 * mebibyte, available};
}

} // namespace

TEST_CASE("the budget runs out before the host does, in steps of any size, and seldom measures") {
    for (const std::size_t step : {mebibyte / 256, mebibyte, 100 * mebibyte}) {
        available = 500 * mebibyte;
        measurements = 0;
        emulator::MemoryBudget budget(measure);
        try {
            for (; available >= step; available -= step)
                budget.spend(step);
            FAIL("all was spent");
        } catch (const emulator::Refusal& refusal) {
            CHECK(refusal.code == sys::error_out_of_memory);
        }
        CHECK(available >= 32 * mebibyte);
        CHECK(available < 32 * mebibyte + step);
        CHECK(measurements < 40);
    }
}
