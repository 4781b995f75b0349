// Capturing a stack only collects its return addresses. They are named later, and only if a finding shows them.
#include "emulator/sim/report/host_stacks.hpp"
#include "emulator/driver/core/process.hpp"
#include "emulator/sim/report/own_frames.hpp"
#include "emulator/sim/report/symbolizer.hpp"

#include <backtrace.h>

#include <algorithm>
#include <deque>
#include <optional>

namespace latecu::emulator {

struct HostStackRecord {
    struct Call {
        std::uintptr_t address;
        const LoadedImage* image;
    };

    std::vector<Call> calls;
    mutable std::optional<std::vector<Frame>> frames;
};

namespace {

constexpr std::size_t most_calls = 64;

using Addresses = std::vector<std::uintptr_t>;

class HostStacks {
public:
    HostStack capture() {
        if (const std::uint64_t now = loader_generation(); now != generation_)
            update_images(now);
        Addresses addresses;
        addresses.reserve(most_calls); // The callback is called from C, and so must not throw.
        const auto add = [](void* list, std::uintptr_t address) {
            auto& so_far = *static_cast<Addresses*>(list);
            so_far.push_back(address);
            return so_far.size() < most_calls ? 0 : 1;
        };
        backtrace_simple(unwinder_, 0, add, ignore_error, &addresses);
        HostStack& known = by_addresses_[addresses];
        if (!known)
            known = &records_.emplace_back(record_of(addresses));
        return known;
    }

    std::vector<Frame> resolve(const HostStackRecord& stack) {
        std::vector<HostCall> calls;
        for (const auto& [address, image] : stack.calls)
            calls.push_back({image->name(), &symbolizer_.find(*image, address)});
        return programs_frames(calls);
    }

private:
    static void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

    void update_images(std::uint64_t generation) {
        std::vector<const LoadedImage*> now;
        for (const LoadedImage& image : loaded_images()) {
            const auto found = std::find(every_image_.begin(), every_image_.end(), image);
            now.push_back(found != every_image_.end() ? &*found : &every_image_.emplace_back(image));
        }
        // The addresses of a library that has gone may come to be another's.
        const auto is_gone = [&](const LoadedImage* old) {
            return std::find(now.begin(), now.end(), old) == now.end();
        };
        if (std::any_of(loaded_.begin(), loaded_.end(), is_gone))
            by_addresses_.clear();
        loaded_ = std::move(now);
        generation_ = generation;
    }

    const LoadedImage* image_of(std::uintptr_t address) const {
        const auto found = std::find_if(loaded_.begin(), loaded_.end(), [&](auto* one) { return one->holds(address); });
        return found != loaded_.end() ? *found : nullptr;
    }

    HostStackRecord record_of(const Addresses& addresses) const {
        const LoadedImage* const simulator = image_of(reinterpret_cast<std::uintptr_t>(&ignore_error));
        HostStackRecord record;
        for (const std::uintptr_t address : addresses)
            if (const LoadedImage* const image = image_of(address); image && image != simulator)
                record.calls.push_back({address, image});
        return record;
    }

    backtrace_state* unwinder_ = backtrace_create_state(nullptr, /*threaded=*/0, ignore_error, nullptr);
    Symbolizer symbolizer_;
    std::uint64_t generation_ = 0;
    std::deque<LoadedImage> every_image_; ///< Also those that have been unloaded.
    std::vector<const LoadedImage*> loaded_;
    std::deque<HostStackRecord> records_;
    std::map<Addresses, HostStack> by_addresses_;
};

} // namespace

HostStack record_host_stack() {
    return singleton<HostStacks>().capture();
}

const std::vector<Frame>& frames_of(HostStack stack) {
    if (!stack)
        return singleton<std::vector<Frame>>();
    if (!stack->frames)
        stack->frames = singleton<HostStacks>().resolve(*stack);
    return *stack->frames;
}

} // namespace latecu::emulator
