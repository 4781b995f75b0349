#include "emulator/cpu/memory_budget.hpp"
#include "emulator/driver/core/refusal.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

constexpr std::size_t least_margin = 32 << 20, most_unmeasured = least_margin / 2;

} // namespace

std::size_t MemoryBudget::available() const {
    const detail::host::Memory memory = measure_();
    const std::size_t margin = std::max(least_margin, memory.total / 64);
    return memory.available - std::min(memory.available, margin);
}

void MemoryBudget::spend(std::size_t bytes) {
    if (bytes <= unmeasured_allowance_) {
        unmeasured_allowance_ -= bytes;
        return;
    }
    const std::size_t left = available();
    if (bytes > left)
        refuse(sys::error_out_of_memory, detail::text("{} was asked for, and this process can have only {} more",
                                                      detail::size_text(bytes), detail::size_text(left)));
    unmeasured_allowance_ = std::min(left - bytes, most_unmeasured);
}

} // namespace latecu::emulator
