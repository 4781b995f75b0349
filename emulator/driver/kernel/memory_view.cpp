// Looks up addresses and handles for the executor, and names them in its faults.
#include "emulator/driver/kernel/memory_view.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <cstring>

namespace latecu::emulator {
namespace {

constexpr std::uint64_t first_page = 64 << 10;

/// Completes an allocation's description with why a kernel may not use it, if there is a reason.
std::string state_of(const Allocation& allocation, const Context& context) {
    if (!allocation.is_usable())
        return " that has been freed";
    if (access_to(allocation, context) != sys::mem_access_flags_prot_none)
        return "";
    const bool is_elsewhere = allocation.device && allocation.device != context.device;
    return (is_elsewhere ? detail::text(" on device {}", allocation.device->ordinal) : "") +
           " that this device has not been given access to";
}

} // namespace

const std::shared_ptr<Heap>& heap_of(Context& context) {
    if (!context.heap)
        context.heap = std::make_shared<Heap>(context.limit(sys::limit_malloc_heap_size));
    return context.heap;
}

KernelMemoryView::KernelMemoryView(const PreparedLaunch& prepared, BlockMemoryLoan& block_memory)
    : prepared_(prepared), context_(*prepared.function->context), block_memory_(block_memory),
      kept_heap_(context_.heap), heap_(kept_heap_.get()) {
    const auto look_up = [&](std::uint64_t word) {
        if (!at_start_.add_memory(word, context_) && !add_binding(at_start_.textures, word, prepared.texture(word)))
            add_binding(at_start_.surfaces, word, prepared.surface(word));
    };
    std::uint64_t word = 0;
    for (std::size_t offset = 0; offset + sizeof word <= prepared.packed.size(); offset += sizeof word) {
        std::memcpy(&word, &prepared.packed[offset], sizeof word);
        look_up(word);
    }
    for (const ptx::Index variable : prepared.function->properties.signature.variables)
        look_up(prepared.function->module->addresses[variable]);
}

bool KernelMemoryView::uses(sys::Deviceptr address, std::size_t size) const {
    return at_start_.overlaps(address, size) || since_.overlaps(address, size);
}

ptx::Allocation KernelMemoryView::find(std::uint64_t address) {
    if (const ptx::Allocation* view = at_start_.find(address))
        return *view;
    if (address >= Heap::first_address)
        return heap_ ? heap_.load()->find(address) : ptx::Allocation{};
    if (const std::shared_lock reading(since_mutex_); const ptx::Allocation* view = since_.find(address))
        return *view;
    const std::scoped_lock lock(driver_lock(), since_mutex_);
    if (const ptx::Allocation* view = since_.add_memory(address, context_))
        return *view;
    const auto meant = nearest_allocation(address);
    return meant ? ptx::Allocation{meant->address, meant->size} : ptx::Allocation{};
}

std::string KernelMemoryView::describe(std::uint64_t address) {
    if (address >= Heap::first_address && find(address).address != 0)
        return heap().is_near_live_block(address) ? "a block from malloc" : "a block from malloc that has been freed";
    const std::lock_guard lock(driver_lock());
    if (const auto meant = nearest_allocation(address))
        return describe_allocation(*meant) + state_of(*meant, context_);
    return address < first_page ? "null, or close to it" : describe_address(address);
}

const ptx::Image* KernelMemoryView::texture(std::uint64_t handle) {
    return find_binding(&Known::textures, handle, &PreparedLaunch::texture);
}

const ptx::Image* KernelMemoryView::surface(std::uint64_t handle) {
    return find_binding(&Known::surfaces, handle, &PreparedLaunch::surface);
}

void KernelMemoryView::print(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

std::uint64_t KernelMemoryView::allocate(std::uint64_t size, std::uint64_t alignment) {
    return heap().allocate(size, alignment);
}

bool KernelMemoryView::release(std::uint64_t address) {
    return heap().release(address);
}

Heap& KernelMemoryView::heap() {
    if (!heap_) {
        const std::lock_guard lock(driver_lock());
        if (!kept_heap_)
            heap_ = (kept_heap_ = heap_of(context_)).get();
    }
    return *heap_;
}

const ptx::Image* KernelMemoryView::find_binding(Bindings Known::*kind, Id handle,
                                                 const Sampler* (PreparedLaunch::*look_up)(Id) const) {
    const auto in = [&](const Known& known) {
        const auto found = (known.*kind).find(handle);
        return found != (known.*kind).end() ? &found->second : nullptr;
    };
    if (const TextureUnit* binding = in(at_start_))
        return binding;
    if (const std::shared_lock reading(since_mutex_); const TextureUnit* binding = in(since_))
        return binding;
    const std::scoped_lock lock(driver_lock(), since_mutex_);
    return add_binding(since_.*kind, handle, (prepared_.*look_up)(handle));
}

const TextureUnit* KernelMemoryView::add_binding(Bindings& bindings, Id handle, const Sampler* sampler) {
    if (!sampler || !sampler->is_usable())
        return nullptr;
    return &bindings.try_emplace(handle, *sampler).first->second;
}

const ptx::Allocation* KernelMemoryView::Known::find(std::uint64_t address) const {
    const auto below = memory.lower_bound(address);
    return below != memory.end() && address - below->first < below->second.view.size ? &below->second.view : nullptr;
}

const ptx::Allocation* KernelMemoryView::Known::add_memory(std::uint64_t address, const Context& context) {
    const auto allocation = find_allocation_in_use(address);
    if (!allocation || !allocation->is_usable())
        return nullptr;
    const sys::MemAccessFlags access = access_to(*allocation, context);
    if (access == sys::mem_access_flags_prot_none)
        return nullptr;
    const ptx::Allocation view{.address = allocation->address,
                               .size = allocation->size,
                               .data = allocation->storage.get(),
                               .is_read_only = access == sys::mem_access_flags_prot_read,
                               .written = allocation->written.get()};
    return &memory.insert_or_assign(view.address, Memory{view, allocation}).first->second.view;
}

bool KernelMemoryView::Known::overlaps(sys::Deviceptr address, std::size_t size) const {
    const auto touches = [&](std::uint64_t start, std::uint64_t length) {
        return start < address + size && address < start + length;
    };
    return std::any_of(memory.begin(), memory.end(),
                       [&](const auto& entry) { return touches(entry.first, entry.second.view.size); }) ||
           std::any_of(textures.begin(), textures.end(), [&](const auto& entry) {
               const ptx::Image::Layout layout = entry.second.layout();
               return touches(address_of(layout.data), layout.pitch * std::max(layout.height, 1U));
           });
}

} // namespace latecu::emulator
