// Addresses that rise evenly are checked once and moved as vectors. The others are checked as vectors and moved singly.
#include "instructions.hpp"

#include <atomic>
#include <cstring>

namespace latecu::ptx {
namespace {

/// So many lanes lie in one row of the usual blocks of two dimensions.
constexpr unsigned run_length = 16;
constexpr u32 whole_run = (1U << run_length) - 1;

template <class T>
LATECU_PTX_INLINE T read_as(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// Calls `move(first lane, its address, the active lanes)` for each run that has any, unless the runs are not straight.
template <class Move>
LATECU_PTX_INLINE bool for_each_run(const Gang& gang, const Sweep& sweep, const Move& move) {
    const Geometry& geometry = gang.geometry;
    if (geometry.columns % run_length != 0 && geometry.rows > 1 && sweep.down != sweep.across * geometry.columns)
        return false;
    for (const unsigned warp : Bits{gang.active_warps}) {
        const u32 active = gang.active.warp(warp);
        for (unsigned in_warp = 0; in_warp < warp_size; in_warp += run_length)
            if (const unsigned lane = warp * warp_size + in_warp; (active >> in_warp & whole_run) != 0)
                move(lane, sweep.first + sweep.across * geometry.column_of[lane] + sweep.down * geometry.row_of[lane],
                     active >> in_warp & whole_run);
    }
    return true;
}

/// `count` values of type T, side by side in memory and each in a register of its own.
template <class T, std::size_t... i>
struct Elements {
    static constexpr std::ptrdiff_t size = sizeof(T) * sizeof...(i);
    template <std::size_t>
    using Lanes = Lane<T>*;
    template <std::size_t>
    using ConstLanes = const Lane<T>*;

    LATECU_PTX_INLINE static void load_one(const std::byte* from, std::size_t lane, Lanes<i>... to) {
        ((to[lane] = to_lane(read_as<T>(from + i * sizeof(T)))), ...);
    }
    LATECU_PTX_INLINE static void store_one(std::byte* to, std::conditional_t<true, T, Lanes<i>>... values) {
        (std::memcpy(to + i * sizeof(T), &values, sizeof(T)), ...);
    }
    LATECU_PTX_INLINE static void load_run(const std::byte* __restrict from, std::ptrdiff_t step,
                                           Lanes<i> __restrict... to) {
        for (std::ptrdiff_t lane = 0; lane < run_length; ++lane)
            ((to[lane] = to_lane(read_as<T>(from + lane * step + i * sizeof(T)))), ...);
    }
    LATECU_PTX_INLINE static void store_run(std::byte* __restrict to, std::ptrdiff_t step,
                                            ConstLanes<i> __restrict... from) {
        for (std::ptrdiff_t lane = 0; lane < run_length; ++lane)
            store_one(to + lane * step, static_cast<T>(from[lane])...);
    }

    // The whole gang's addresses are good, so a run's idle lanes may as well be read.
    LATECU_PTX_INLINE static bool load_runs(const Gang& gang, const Sweep sweep, Lanes<i>... to) {
        const auto with_step = [&](auto step) {
            return for_each_run(gang, sweep, [&](unsigned first, const std::byte* from, u32 active) {
                if (first + run_length <= gang.geometry.lanes)
                    return load_run(from, step, to + first...);
                for (const unsigned lane : Bits{active})
                    load_one(from + lane * sweep.across, first + lane, to...);
            });
        };
        return sweep.across == size ? with_step(std::integral_constant<std::ptrdiff_t, size>{})
               : sweep.across == 0  ? with_step(std::integral_constant<std::ptrdiff_t, 0>{})
                                    : with_step(sweep.across);
    }

    LATECU_PTX_INLINE static void load(Gang& gang, const Op& op) {
        const auto& reference = op.state<Reference>();
        const Sweep sweep = gang.memory->sweep(gang, op, reference);
        if (sweep.first && (sweep.across | sweep.down) == 0)
            return (gang.set_uniform(op.result(i), to_lane(read_as<T>(sweep.first + i * sizeof(T)))), ...);
        if (!sweep.first || !load_runs(gang, sweep, gang.spare<Lane<T>>(i)...))
            gather(gang, op, gang.spare<Lane<T>>(i)...);
        (gang.commit(op.result(i), i), ...);
    }

    [[gnu::noinline]] static void gather(Gang& gang, const Op& op, Lanes<i>... to) {
        const Pointers from = gang.memory->access(gang, op, op.state<Reference>());
        for (const std::size_t warp : Bits{gang.active_warps})
            for (std::size_t lane = warp * warp_size; lane < (warp + 1) * warp_size; ++lane)
                load_one(from[lane], lane, to...);
    }

    LATECU_PTX_INLINE static bool store_runs(const Gang& gang, const Sweep sweep,
                                             const std::conditional_t<true, Source<Lane<T>>, Lanes<i>>... from) {
        return for_each_run(gang, sweep, [&](unsigned first, std::byte* to, u32 active) {
            if (active == whole_run && sweep.across == size)
                return store_run(to, size, from.lanes + (first & from.wrap)...);
            if (active == whole_run)
                return store_run(to, sweep.across, from.lanes + (first & from.wrap)...);
            for (const unsigned lane : Bits{active})
                store_one(to + lane * sweep.across, static_cast<T>(from[first + lane])...);
        });
    }

    LATECU_PTX_INLINE static void store(Gang& gang, const Op& op) {
        const Sweep sweep = gang.memory->sweep(gang, op, op.state<Reference>());
        if (!sweep.first || !store_runs(gang, sweep, gang.read<Lane<T>>(op.source(1 + i), 1 + i)...))
            scatter(gang, op);
    }

    [[gnu::noinline]] static void scatter(Gang& gang, const Op& op) {
        const auto& reference = op.state<Reference>();
        const Source<Lane<T>> from[] = {gang.read<Lane<T>>(op.source(1 + i), 1 + i)...};
        if (gang.is_observed) {
            std::byte values[gang_size * size];
            for (const unsigned lane : gang.active)
                store_one(values + lane * size, static_cast<T>(from[i][lane])...);
            return gang.memory->store(gang, op, reference, gang.memory->addresses(gang, op.source(), reference),
                                      values);
        }
        const Pointers to = gang.memory->access(gang, op, reference);
        for (const unsigned lane : Mask(gang.active))
            store_one(to[lane], static_cast<T>(from[i][lane])...);
    }
};

// Only the common sizes are worth their time to compile for each width of vector.
template <class T>
Handlers loader(std::size_t count) {
    if (count == 1)
        return vector_handlers<Elements<T, 0>::load>;
    if constexpr (sizeof(T) >= 4) {
        if (count == 2)
            return vector_handlers<Elements<T, 0, 1>::load>;
    }
    if constexpr (std::is_same_v<T, u8> || std::is_same_v<T, u32>) {
        if (count == 4)
            return vector_handlers<Elements<T, 0, 1, 2, 3>::load>;
    }
    return count == 2 ? handlers<Elements<T, 0, 1>::load> : handlers<Elements<T, 0, 1, 2, 3>::load>;
}

template <class T>
Handlers storer(std::size_t count) {
    if (count == 1)
        return vector_handlers<Elements<T, 0>::store>;
    if constexpr (sizeof(T) >= 4) {
        if (count == 2)
            return vector_handlers<Elements<T, 0, 1>::store>;
    }
    if constexpr (std::is_same_v<T, u8> || std::is_same_v<T, u32>) {
        if (count == 4)
            return vector_handlers<Elements<T, 0, 1, 2, 3>::store>;
    }
    return count == 2 ? handlers<Elements<T, 0, 1>::store> : handlers<Elements<T, 0, 1, 2, 3>::store>;
}

// Accesses that other host threads may race with. Each is whole, vectors too: look-back scans rely on that.

struct Ordered {
    Reference reference;
    bool is_signed;
};

template <class T>
void transfer_as(std::byte* memory, std::byte* value, bool stores) {
    const std::atomic_ref word(*reinterpret_cast<T*>(memory));
    if (stores)
        return word.store(read_as<T>(value), std::memory_order_release);
    const T loaded = word.load(std::memory_order_acquire);
    std::memcpy(value, &loaded, sizeof loaded);
}

void transfer(Gang& gang, std::byte* memory, std::byte* value, std::size_t size, bool stores) {
    if (size <= sizeof(u64))
        return (size == 1   ? transfer_as<u8>
                : size == 2 ? transfer_as<u16>
                : size == 4 ? transfer_as<u32>
                            : transfer_as<u64>)(memory, value, stores);
    const std::lock_guard lock(gang.grid->wide_atomics);
    for (std::size_t i = 0; i < size; i += sizeof(u64))
        transfer_as<u64>(memory + i, value + i, stores);
}

void load_ordered(Gang& gang, const Op& op) {
    const auto& [reference, is_signed] = op.state<Ordered>();
    const unsigned size = reference.size / op.results, unused = 64 - 8 * size;
    const Pointers from = gang.memory->access(gang, op, reference);
    for (const unsigned lane : gang.active) {
        std::byte value[40]{};
        transfer(gang, from[lane], value, reference.size, false);
        for (unsigned i = 0; i < op.results; ++i) {
            const u64 bits = read_as<u64>(value + i * size) << unused;
            gang.set(op.result(i), lane,
                     is_signed ? static_cast<u64>(static_cast<s64>(bits) >> unused) : bits >> unused);
        }
    }
}

void store_ordered(Gang& gang, const Op& op) {
    const auto& reference = op.state<Reference>();
    const unsigned count = op.sources - 1U, size = reference.size / count;
    const Pointers to = gang.memory->access(gang, op, reference);
    for (const unsigned lane : gang.active) {
        std::byte value[32];
        for (unsigned i = 0; i < count; ++i) {
            const u64 bits = gang.get(op.source(1 + i), lane);
            std::memcpy(value + i * size, &bits, size);
        }
        transfer(gang, to[lane], value, reference.size, true);
    }
}

Address address_for(Decoder& d, const Operand& operand, Access::Kind kind, std::size_t count) {
    Address address = d.address(operand, d.form().spaces[0]);
    if (count > 4)
        d.refuse();
    address.reference.kind = kind;
    address.reference.size = static_cast<u8>(bytes_of(d.type()) * d.form().vector);
    take_ordering(d, address.reference, Order::weak, Scope::system);
    return address;
}

// A block's own memory is used by one host thread alone.
bool may_race(const Reference& reference) {
    return reference.order != Order::weak && (reference.space == Space::generic || reference.space == Space::global);
}

} // namespace

void take_ordering(Decoder& d, Reference& reference, Order unless_given, Scope scope_unless_given) {
    reference.order = d.take(M::weak)        ? Order::weak
                      : d.take(M::volatile_) ? Order::volatile_
                      : d.take(M::relaxed)   ? Order::relaxed
                      : d.take(M::acquire)   ? Order::acquire
                      : d.take(M::release)   ? Order::release
                      : d.take(M::acq_rel)   ? Order::acq_rel
                      : d.take(M::sc)        ? Order::sequential
                                             : unless_given;
    // A cluster is no wider than the device, so that scope is honoured too.
    reference.scope = d.take(M::cta)                            ? Scope::block
                      : d.take_one({M::cluster, M::gpu, M::gl}) ? Scope::device
                      : d.take(M::sys)                          ? Scope::system
                                                                : scope_unless_given;
    d.ignore({M::mmio,
              M::ca,
              M::cg,
              M::cs,
              M::lu,
              M::cv,
              M::wb,
              M::wt,
              M::nc,
              M::l1_evict_normal,
              M::l1_evict_unchanged,
              M::l1_evict_first,
              M::l1_evict_last,
              M::l1_no_allocate,
              M::l2_evict_normal,
              M::l2_evict_unchanged,
              M::l2_evict_first,
              M::l2_evict_last,
              M::l2_cache_hint,
              M::l2_64b,
              M::l2_128b,
              M::l2_256b});
}

void note_poll(Decoder& d, Value address, Values results) {
    results.push_back(address);
    d.emit(handlers<Gang::poll>, {}, results);
    d.code().polls = true;
}

void decode_ld(Decoder& d) {
    const Values to = d.results(d.operand(0));
    const Address address = address_for(d, d.operand(1), Access::Kind::read, to.size());
    const Reference& reference = address.reference;
    const Type type = d.type() == Type::b128 ? Type::b64 : d.type();

    Values parameters;
    for (Address element = address; parameters.size() < to.size(); element.reference.offset += bytes_of(type))
        if (const auto parameter = d.parameter_at(element, type))
            parameters.push_back(*parameter);
        else
            break;
    if (parameters.size() == to.size()) {
        for (std::size_t i = 0; i < to.size(); ++i)
            d.copy(to[i], parameters[i]);
        return;
    }

    const unsigned size = bytes_of(type);
    const auto choose = size == 1   ? (is_signed(type) ? loader<s8> : loader<u8>)
                        : size == 2 ? (is_signed(type) ? loader<s16> : loader<u16>)
                        : size == 4 ? loader<u32>
                                    : loader<u64>;
    if (may_race(reference))
        d.emit(handlers<load_ordered>, to, {address.base}, Ordered{reference, is_signed(type)});
    else
        d.emit(choose(to.size()), to, {address.base}, reference);
    // Before sm_70, a load that went past the nearest cache was the way to wait.
    if (reference.order != Order::weak || d.form().has(Modifier::cv) || d.form().has(Modifier::cg))
        note_poll(d, address.base, to);
}

void decode_st(Decoder& d) {
    Values from = d.sources(d.operand(1));
    const auto [base, reference] = address_for(d, d.operand(0), Access::Kind::write, from.size());
    const std::size_t size = reference.size / from.size();
    const auto choose = size == 1 ? storer<u8> : size == 2 ? storer<u16> : size == 4 ? storer<u32> : storer<u64>;
    const Handlers run = may_race(reference) ? handlers<store_ordered> : choose(from.size());
    from.insert(from.begin(), base);
    d.emit(run, {}, from, reference);
}

} // namespace latecu::ptx
