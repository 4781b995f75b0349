#include "libraries/product/emulation.hpp"

#include "libraries/product/marks.hpp"
#include "loader/core/find_driver.hpp"

namespace latecu::detail {

void refuse_if_emulated(const Product& product, LibraryFacts& facts) noexcept {
    const char* const emulator = facts.library != nullptr ? emulated_driver() : nullptr;
    if (emulator == nullptr || !holds_gpu_code(facts.path.c_str(), facts.library))
        return;
    for (Attempt* attempt = facts.attempts.first(); attempt != nullptr; attempt = attempt->next)
        if (attempt->outcome == Outcome::chosen)
            attempt->fail(Outcome::rejected, {"it cannot start on ", emulator});
    facts.library = nullptr;
    facts.path = {};
    facts.summary = {product.title, " is unavailable: it cannot start on ", emulator};
    facts.advice = {"It needs NVIDIA's own driver and a GPU."};
}

} // namespace latecu::detail
