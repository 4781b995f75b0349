// A context's memory, textures and heap, as one running kernel sees them.
#pragma once

#include "emulator/driver/kernel/block_memory.hpp"
#include "emulator/driver/kernel/launches.hpp"
#include "emulator/driver/memory/heap.hpp"
#include "emulator/driver/texture/texture_unit.hpp"

#include <shared_mutex>

namespace latecu::emulator {

/// Makes the context's heap if it has none yet, or refuses as out of memory.
const std::shared_ptr<Heap>& heap_of(Context& context);

/// It is made and destroyed with the model's lock held, and used without. All that the kernel's arguments and variables
/// lead to is looked up at the start, so only an address that it reads from memory takes the lock, and only once.
class KernelMemoryView final : public ptx::Host {
public:
    KernelMemoryView(const PreparedLaunch& prepared, BlockMemoryLoan& block_memory);

    /// Whether the kernel has been told where any of these bytes are. For a caller that holds the lock.
    bool uses(sys::Deviceptr address, std::size_t size) const;

    ptx::Allocation find(std::uint64_t address) override;
    std::string describe(std::uint64_t address) override;
    const ptx::Image* texture(std::uint64_t handle) override;
    const ptx::Image* surface(std::uint64_t handle) override;
    void print(std::string_view text) override;
    std::uint64_t allocate(std::uint64_t size, std::uint64_t alignment) override;
    bool release(std::uint64_t address) override;
    std::byte* lend_block_memory(std::size_t bytes) override { return block_memory_.borrow(bytes); }

private:
    using Bindings = std::map<Id, TextureUnit>;

    struct Memory {
        ptx::Allocation view;
        std::shared_ptr<Allocation> owner;
    };

    /// What the kernel has been given, which is kept alive until it ends.
    struct Known {
        const ptx::Allocation* find(std::uint64_t address) const;
        const ptx::Allocation* add_memory(std::uint64_t address, const Context& context);
        bool overlaps(sys::Deviceptr address, std::size_t size) const;

        std::map<std::uint64_t, Memory, std::greater<>> memory;
        Bindings textures, surfaces;
    };

    const ptx::Image* find_binding(Bindings Known::*kind, Id handle,
                                   const Sampler* (PreparedLaunch::*look_up)(Id) const);
    static const TextureUnit* add_binding(Bindings& bindings, Id handle, const Sampler* sampler);
    Heap& heap();

    const PreparedLaunch& prepared_;
    Context& context_;
    BlockMemoryLoan& block_memory_;
    Known at_start_; ///< Never changed afterwards.
    Known since_;    ///< Written under both the model's lock and the next, and so read under either.
    std::shared_mutex since_mutex_;
    std::shared_ptr<Heap> kept_heap_; ///< Guarded by the model's lock.
    std::atomic<Heap*> heap_;
};

} // namespace latecu::emulator
