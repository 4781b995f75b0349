// Devices for the tests of the checks.
#pragma once

#include "../device.hpp"

#include <set>

namespace test {

/// Its allocations of `watched_size` bytes start unwritten.
struct Watched : Device, ptx::WrittenBytes {
    using Device::Device;

    void mark(const std::byte* data, std::size_t size) override {
        const std::lock_guard lock(mutex);
        for (std::size_t i = 0; i < size; ++i)
            written.insert(data + i);
    }
    std::size_t missing(const std::byte* data, std::size_t size) const override {
        const std::lock_guard lock(mutex);
        return size -
               static_cast<std::size_t>(std::distance(written.lower_bound(data), written.lower_bound(data + size)));
    }
    std::uint64_t marks(const std::byte* line) const override {
        std::uint64_t bits = 0;
        for (unsigned i = 0; i < 64; ++i)
            bits |= std::uint64_t{missing(line + i, 1) == 0} << i;
        return bits;
    }
    void unmark(const std::byte* line, std::uint64_t bytes) override {
        for (unsigned i = 0; i < 64; ++i)
            if (bytes >> i & 1)
                written.erase(line + i);
    }
    ptx::Allocation find(std::uint64_t address) override {
        ptx::Allocation found = Device::find(address);
        found.written = found.size == watched_size ? this : nullptr;
        return found;
    }

    std::size_t watched_size = 256;
    mutable std::mutex mutex;
    std::set<const std::byte*> written;
};

/// What all the checks find in a `test::kernel` of one block, a line each. `in` has 1024 zeros.
inline std::string findings_in(const std::string& body, unsigned threads, const std::string& declarations = {},
                               unsigned seed = 0) {
    Device device(kernel(body, declarations));
    device.launch.checks = {.races = true, .unwritten = true};
    device.launch.shuffle_seed = seed;
    device.keeps_going = true;
    device.run({1}, {threads}, Words(1024));
    std::string all;
    for (const ptx::Finding& finding : device.findings)
        all += finding.text() + '\n';
    return all;
}

} // namespace test
