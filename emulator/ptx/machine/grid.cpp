#include "grid.hpp"

#include <charconv>
#include <numeric>

namespace latecu::ptx {
namespace {

// Gangs that hold whole rows of one plane of their block see its thread indexes as linear.
unsigned lanes_in_gang(const Launch& launch) {
    if (launch.shuffle_seed != 0)
        return warp_size;
    const unsigned plane = launch.block.x * launch.block.y;
    if (launch.block.y > 1 && plane % warp_size == 0 && plane > warp_size && plane <= gang_size)
        return plane;
    const unsigned rows_and_warps = std::lcm(launch.block.x, warp_size);
    return rows_and_warps <= gang_size ? gang_size / rows_and_warps * rows_and_warps : gang_size;
}

// A permutation of the numbers below `count`: one of those below a power of two, repeated until it lands in range.
u64 shuffle(u64 number, u64 count, u64 seed) {
    const auto bits = static_cast<unsigned>(std::bit_width(count - 1));
    const u64 mask = (u64{1} << bits) - 1;
    do
        for (u64 round = 0; round < 3; ++round) {
            const u64 key = mix(seed, round);
            number = (number * (key | 1) + (key >> 32)) & mask;
            number ^= number >> (bits / 2 + 1);
        }
    while (number >= count);
    return number;
}

} // namespace

Dimensions index_in(const Dimensions& size, u64 number) {
    if (number < size.x)
        return {static_cast<u32>(number), 0, 0};
    const u64 row = number / size.x;
    return {static_cast<u32>(number % size.x), static_cast<u32>(row % size.y), static_cast<u32>(row / size.y)};
}

std::string describe(Access::Kind kind, unsigned size) {
    return (size == 8 ? "an " : "a ") + std::to_string(size) + "-byte " +
           (kind == Access::Kind::read    ? "read"
            : kind == Access::Kind::write ? "write"
                                          : "atomic operation");
}

std::string hexadecimal(u64 value) {
    char digits[16];
    return "0x" + std::string(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
}

u64 mix(u64 a, u64 b) {
    u64 mixed = (a + 1) * 0x9E3779B97F4A7C15 ^ b;
    mixed = (mixed ^ mixed >> 31) * 0xD6E8FEB86659FD93;
    return mixed ^ mixed >> 32;
}

Grid::Grid(const Code& kernel, const Launch& launch, Host& host)
    : code(kernel), variant(choose_variant(launch.vectors)),
      observers(launch.observers.begin(), launch.observers.end()), launch_(launch), host_(host) {
    const auto require = [&](bool condition, const char* problem) {
        if (!condition)
            throw Fault({.kind = Finding::Kind::invalid_launch, .problem = problem, .kernel = code.name()});
    };
    const auto fits = [](const Dimensions& size, u32 most_x, u32 most) {
        return size.x <= most_x && size.y <= most && size.z <= most && size.count() != 0;
    };
    constexpr u32 most_threads = most_warps_in_block * warp_size;
    require(fits(launch.block, most_threads, most_threads) && launch.block.count() <= most_threads,
            "a block has from 1 to 1024 threads");
    require(fits(launch.grid, INT32_MAX, UINT16_MAX), "a grid has from 1 to 2147483647 x 65535 x 65535 blocks");
    require(launch.parameters.size() >= code.parameter_bytes, "it is given fewer bytes than its parameters take");
    require(launch.variables.size() >= code.module->variables.size() ||
                std::ranges::none_of(code.presets, [](const Preset& p) { return p.kind == Preset::Kind::variable; }),
            "it is not given the addresses of its module's variables");
    require(launch.dynamic_shared_bytes <= most_shared_bytes, "it is given more than 16 MiB of shared memory");

    threads_in_block = static_cast<unsigned>(launch.block.count());
    gang_lanes = lanes_in_gang(launch);
    const u64 shared_end =
        launch.dynamic_shared_bytes == 0 ? code.shared_end : code.dynamic_shared_start + launch.dynamic_shared_bytes;
    shared_bytes_ = static_cast<u32>(shared_end - code.shared_start);
    launch_.resident_blocks = launch.is_cooperative ? UINT32_MAX : std::max(launch.resident_blocks, 1U);
    launch_.multiprocessors = std::max(launch.multiprocessors, 1U);
}

void Grid::plan_turns() {
    constexpr u32 most_shared_side_by_side = 16 << 10;
    const u64 blocks = launch_.grid.count();
    const bool are_alone = observers.empty() && !code.has_elaborate_barriers && !code.polls && code.shared_start != 0 &&
                           shared_bytes_ <= most_shared_side_by_side;
    if (are_alone && launch_.shuffle_seed == 0 && threads_in_block == launch_.block.x &&
        threads_in_block % warp_size == 0) {
        // Every host thread should still get several turns.
        u64 together = std::min<u64>(gang_size / threads_in_block, blocks / (4 * u64{launch_.multiprocessors}));
        while (together > 1 && blocks != launch_.grid.x && launch_.grid.x % together != 0)
            --together;
        blocks_in_gang = std::max(static_cast<unsigned>(together), 1U);
    }
    turns_ = (blocks + blocks_in_gang - 1) / blocks_in_gang;
    shuffled_together_ = code.polls ? std::min<u64>(launch_.resident_blocks, turns_) : turns_;
}

Finding Grid::finding(Finding::Kind kind, std::string problem, Site site, BlockId block, u32 thread) const {
    return {.kind = kind,
            .problem = std::move(problem),
            .kernel = code.name(),
            .place = code.place(site),
            .block = index_in(launch_.grid, block),
            .thread = index_in(launch_.block, thread)};
}

Target Grid::target(const Access& access, unsigned lane) const {
    const auto offset = static_cast<s64>(access.offsets[lane]);
    if (access.is_shared)
        return target_in_shared(offset);
    const Allocation& allocation = access.allocation;
    return {allocation.address == window::grid ? "the grid's barrier" : host_.describe(allocation.address),
            allocation.size, offset};
}

Target Grid::target_in_shared(s64 offset) const {
    const u64 address = code.shared_start + static_cast<u64>(offset);
    for (const SharedVariable& variable : code.shared_variables)
        if (address - variable.address < variable.size)
            return {"the shared variable '" + std::string(variable.name) + '\'', variable.size,
                    static_cast<s64>(address - variable.address)};
    return {"the block's shared memory", shared_bytes_, offset};
}

// Long runs keep host threads off this counter and out of each other's cache lines, and short ones at the end let them
// finish together. A block that waits for an earlier one relies on that having started, or on there being room for it.
Turns Grid::take_turns() {
    const u64 left = turns_ - std::min(next_turn_.load(std::memory_order_relaxed), turns_);
    if (left == 0)
        return {};
    const u64 count = code.polls ? 1 : std::clamp<u64>(left / (8 * u64{launch_.multiprocessors}), 1, 256);
    const u64 first = next_turn_.fetch_add(count, std::memory_order_relaxed);
    return {std::min(first, turns_), std::min(first + count, turns_)};
}

BlockId Grid::block_at(u64 turn) const {
    if (launch_.shuffle_seed == 0)
        return turn * blocks_in_gang;
    const u64 first = turn - turn % shuffled_together_;
    return first +
           shuffle(turn - first, std::min(shuffled_together_, turns_ - first), mix(launch_.shuffle_seed, first));
}

void Grid::stop(std::exception_ptr reason) noexcept {
    if (!is_stopped_.exchange(true) && reason)
        reason_ = std::move(reason);
}

void Grid::rethrow() const {
    if (reason_)
        std::rethrow_exception(reason_);
}

} // namespace latecu::ptx
