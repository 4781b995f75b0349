// Splits a large copy or fill into parts, which run without the lock.
#include "emulator/driver/copy/rows.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

/// Worth handing to another thread, and too much to keep the lock for.
constexpr std::size_t part_bytes = 256 << 10;

class RunningCopy final : public RunningWork {
public:
    explicit RunningCopy(std::span<const std::span<const std::byte>> used) : used_(used) {}

private:
    void cancel() override {}
    bool uses(sys::Deviceptr address, std::size_t size) const override {
        return std::ranges::any_of(used_, [&](std::span<const std::byte> bytes) {
            return address_of(bytes.data()) < address + size && address < address_of(bytes.data()) + bytes.size();
        });
    }

    std::span<const std::span<const std::byte>> used_;
};

} // namespace

void for_each_row(std::size_t width, std::size_t rows, std::initializer_list<std::span<const std::byte>> used,
                  const RowWork& work) {
    const std::size_t total = width * rows;
    const auto do_part = [&](std::size_t part) {
        const std::size_t end = std::min(total, (part + 1) * part_bytes);
        for (std::size_t at = part * part_bytes, size = 0; at < end; at += size) {
            size = std::min(width - at % width, end - at);
            work(at / width, at % width, size);
        }
    };
    if (total <= part_bytes)
        return do_part(0);
    const RunningCopy running(used);
    const Unlocked unlocked;
    personality().parallel_for((total + part_bytes - 1) / part_bytes, std::ref(do_part));
}

void Personality::parallel_for(std::size_t count, const std::function<void(std::size_t)>& part) noexcept {
    for (std::size_t index = 0; index < count; ++index)
        part(index);
}

} // namespace latecu::emulator
