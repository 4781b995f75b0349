// Controls for the simulated driver, which a test chooses with LATECU_DRIVER. Nothing links to the simulator: these
// functions find it through the loaded driver. On any other driver, registering a kernel does nothing and the
// controls throw std::logic_error, as they do for a bad argument.
#pragma once

#include <latecu/driver.hpp>
#include <latecu/sim/kernel.hpp>

#include <stdexcept>
#include <string>
#include <vector>

namespace latecu::sim {

namespace detail {

inline const Controls* find_controls() noexcept {
    sys::Uuid uuid{};
    std::memcpy(&uuid, controls_uuid, sizeof uuid);
    const void* table = nullptr;
    return driver().GetExportTable(&table, &uuid) == sys::success ? static_cast<const Controls*>(table) : nullptr;
}

inline const Controls& controls() {
    const Controls* found = find_controls();
    if (!found)
        throw std::logic_error("the loaded driver is not this version of latecu's simulator; set LATECU_DRIVER to it");
    return *found;
}

template <class Control, class... Args>
void control(Control Controls::*which, Args... args) {
    const Controls& all = controls();
    if ((all.*which)(args...) != sys::success)
        throw std::logic_error(all.explanation());
}

} // namespace detail

/// Whether the loaded driver is the simulator. Loads the driver, but does not initialise it.
inline bool active() noexcept {
    return detail::find_controls() != nullptr;
}

/// Why the simulator last refused a call from this thread, in words; a driver gives only a code.
inline std::string explanation() {
    return detail::controls().explanation();
}

// Checks of kernels. Stream work runs late, and these hold for a kernel as they stand when it runs.

/// The checks that are on: at first, those that LATECU_SIM_CHECK names.
inline Checks checks() {
    Checks current;
    detail::control(&detail::Controls::get_checks, &current);
    return current;
}

/// Turns checks on or off. Unless `keep_going` is set, a finding fails the launch, as a GPU's fault would.
inline void set_checks(Checks wanted) {
    detail::control(&detail::Controls::set_checks, &wanted);
}

/// A mistake at one place in the program.
struct Finding {
    std::string kind;        ///< "races", "init", "overruns", "sync", "streams" or "faults".
    std::string text;        ///< The message, and then the call stacks on further lines.
    std::uint64_t count = 0; ///< How often it was made.
};

/// What has been found and not suppressed since the last call, in order. Work that has yet to run is not waited for.
inline std::vector<Finding> take_findings() {
    std::vector<Finding> all;
    detail::control(&detail::Controls::take_findings, &all,
                    [](void* list, const char* kind, const char* text, std::uint64_t count) {
                        static_cast<std::vector<Finding>*>(list)->push_back({kind, text, count});
                    });
    return all;
}

/// Any seed but 0 shuffles the order in which blocks and warps run, the same way each time. LATECU_SIM_SEED sets it
/// too.
inline void set_shuffle_seed(std::uint64_t seed) {
    detail::control(&detail::Controls::set_shuffle_seed, seed);
}

/// Fails a launch with `error_launch_timeout` once any of its threads has run about this many instructions. 0, as at
/// first, is no limit. LATECU_SIM_BUDGET sets it too.
inline void set_instruction_budget(std::uint64_t instructions) {
    detail::control(&detail::Controls::set_instruction_budget, instructions);
}

// Stand-ins: host functions that run in the place of kernels

/// Like `register_kernel`, but calls `body(const Grid&, Args...)` once a launch.
template <class... Args, class Body>
void register_grid_kernel(const std::string& name, Body body) {
    if (!active())
        return;
    using Adapter = detail::KernelAdapter<Body, Args...>;
    const detail::HostKernel kernel{Adapter::parameters.data(), sizeof...(Args), new Body(std::move(body)),
                                    Adapter::run, Adapter::destroy};
    detail::control(&detail::Controls::register_kernel, name.c_str(), &kernel);
}

/// Like `register_kernel`, but calls `body(const Block&, Args...)` once a block: for kernels with `__syncthreads()`.
template <class... Args, class Body>
void register_block_kernel(const std::string& name, Body body) {
    register_grid_kernel<Args...>(name, [run = std::move(body)](const Grid& grid, const Args&... args) mutable {
        grid.for_each_block([&](const Block& block) { run(block, args...); });
    });
}

/// Makes `body(const Thread&, Args...)`, called once a GPU thread, the kernel `name` of every module, in the place of
/// its PTX and of any earlier stand-in. It may run on any host thread, and an exception from it is a kernel fault. The
/// simulator keeps `body`.
template <class... Args, class Body>
void register_kernel(const std::string& name, Body body) {
    register_block_kernel<Args...>(name, [run = std::move(body)](const Block& block, const Args&... args) mutable {
        block.for_each_thread([&](const Thread& thread) { run(thread, args...); });
    });
}

/// Lets later launches of `name` run its PTX again. On any other driver, or with no such stand-in, it does nothing.
inline void unregister_kernel(const std::string& name) {
    if (active())
        detail::control(&detail::Controls::unregister_kernel, name.c_str());
}

// Devices. `probe()` keeps its first report, so change what it shows before the first use of a wrapper.

/// Adds devices, or removes the last ones, which must have no context.
inline void set_device_count(int count) {
    detail::control(&detail::Controls::set_device_count, count);
}

/// Sets a device's total memory. What is already allocated stays.
inline void set_device_memory(int device, std::size_t bytes) {
    detail::control(&detail::Controls::set_device_memory, device, bytes);
}

/// Sets what `cuDeviceGetName` gives.
inline void set_device_name(int device, const std::string& name) {
    detail::control(&detail::Controls::set_device_name, device, name.c_str());
}

/// Sets an attribute. Limits and features are enforced by their attributes, so this also changes what works.
inline void set_device_attribute(int device, sys::DeviceAttribute attribute, int value) {
    detail::control(&detail::Controls::set_device_attribute, device, attribute, value);
}

/// Sets all that NVML tells of a device. LATECU_SIM_NVML sets single members.
inline void set_readings(int device, const Readings& readings) {
    detail::control(&detail::Controls::set_readings, device, &readings);
}

/// Makes every call of NVML give this nvmlReturn_t, or work again if it is 0.
inline void set_nvml_failure(int status) {
    detail::control(&detail::Controls::set_nvml_failure, status);
}

/// Whether devices can be each other's peers, as at first they can.
inline void set_peer_access(bool possible) {
    detail::control(&detail::Controls::set_peer_access, possible);
}

/// How long stream work lies untouched when nobody waits for it: at first, a second.
inline void set_patience(unsigned milliseconds) {
    detail::control(&detail::Controls::set_patience, milliseconds);
}

// Failures. A function is named as in cuda.h: "cuMemAlloc" covers all its variants, "cuMemAlloc_v2" that one.

/// Which calls of a function fail.
struct Calls {
    std::uint64_t after = 0;                 ///< This many succeed first.
    std::uint64_t times = ~std::uint64_t{0}; ///< Then this many fail.
};

/// Makes a function return `code` and do nothing; except that one which frees or destroys still does so.
inline void fail(const std::string& function, sys::Result code, Calls calls = {}) {
    detail::control(&detail::Controls::fail, function.c_str(), code, calls.after, calls.times);
}

/// Makes every kind of allocation run out of memory: plain, pitched, in a stream's order, managed, pinned, physical and
/// arrays. They are counted together. The wrappers try again once after freeing what they can, which is a second call.
inline void fail_allocations(Calls calls = {}) {
    detail::control(&detail::Controls::fail_allocations, calls.after, calls.times);
}

/// Makes the `nth` driver call from now fail in the same way, whichever function it is. The next call is the first.
inline void fail_call(std::uint64_t nth, sys::Result code) {
    if (nth == 0)
        throw std::logic_error("sim::fail_call counts from 1");
    detail::control(&detail::Controls::fail, nullptr, code, nth - 1, std::uint64_t{1});
}

/// The export that was last made to fail since `clear_failures`; empty if none was.
inline std::string last_failed() {
    const char* function = nullptr;
    detail::control(&detail::Controls::last_failed, &function);
    return function;
}

/// Cancels every `fail`, `fail_allocations` and `fail_call`.
inline void clear_failures() {
    detail::control(&detail::Controls::clear_failures);
}

/// Acts as if a kernel had just faulted: queued work is dropped, and later calls return `code`.
inline void fault(sys::Result code = sys::error_illegal_address) {
    detail::control(&detail::Controls::set_fault, code);
}

/// Recovers from a kernel fault, which on a GPU takes a new process. Objects stay valid.
inline void clear_fault() {
    fault(sys::success);
}

// Counts and leaks

/// The calls made to the driver so far, failed ones included. The controls themselves do not count.
inline std::uint64_t call_count() {
    std::uint64_t count = 0;
    detail::control(&detail::Controls::call_count, nullptr, &count);
    return count;
}

/// The calls made so far to one function, named as for `fail`.
inline std::uint64_t call_count(const std::string& function) {
    std::uint64_t count = 0;
    detail::control(&detail::Controls::call_count, function.c_str(), &count);
    return count;
}

/// Something that was created and has not been destroyed.
struct Leak {
    std::string function;     ///< The export that created it.
    std::uint64_t handle = 0; ///< Its handle, or its address if it is memory.
    std::size_t bytes = 0;    ///< The memory that it holds.

    bool operator==(const Leak&) const = default;
};

/// Everything that the program has yet to destroy, oldest first. Primary contexts are left out, since libraries hold
/// them until exit on purpose.
inline std::vector<Leak> leaks() {
    std::vector<Leak> all;
    detail::control(&detail::Controls::list_leaks, &all,
                    [](void* list, const char* function, std::uint64_t handle, std::size_t bytes) {
                        static_cast<std::vector<Leak>*>(list)->push_back({function, handle, bytes});
                    });
    return all;
}

/// Tells the `leaks` check that an object, or the memory at an address, is kept until exit on purpose. `leaks()` still
/// lists it. On any other driver it does nothing.
inline void ignore_leak(std::uint64_t handle) {
    if (active())
        detail::control(&detail::Controls::ignore_leak, handle);
}

inline void ignore_leak(const void* handle) {
    ignore_leak(reinterpret_cast<std::uintptr_t>(handle));
}

/// How many retains of a device's primary context have yet to be released.
inline int primary_context_holds(int device) {
    int count = 0;
    detail::control(&detail::Controls::primary_context_holds, device, &count);
    return count;
}

// Pretend OpenGL. There is one context, current on every thread; at first it is on device 0.

/// Values for `set_gl_device`.
inline constexpr int no_gl_context = -1, other_vendors_gpu = -2;

/// Moves the OpenGL context to a device, or to one of the two values above.
inline void set_gl_device(int device) {
    detail::control(&detail::Controls::set_gl_device, device);
}

/// Makes a buffer object full of zeros, and returns its OpenGL name.
inline unsigned create_gl_buffer(std::size_t bytes) {
    unsigned name = 0;
    detail::control(&detail::Controls::create_gl_buffer, bytes, &name);
    return name;
}

/// Makes a texture or renderbuffer full of zeros, and returns its OpenGL name.
inline unsigned create_gl_texture(const GlTexture& texture) {
    unsigned name = 0;
    detail::control(&detail::Controls::create_gl_texture, &texture, &name);
    return name;
}

/// The bytes of a buffer, or of one layer and level of a texture with no padding, to read or write as OpenGL would.
/// Waits for the work before its last unmapping, and throws while it is mapped.
inline std::span<std::byte> gl_contents(unsigned name, unsigned layer = 0, unsigned level = 0) {
    std::byte* data = nullptr;
    std::size_t size = 0;
    detail::control(&detail::Controls::gl_contents, name, layer, level, &data, &size);
    return {data, size};
}

/// Deletes a buffer, texture or renderbuffer. A registration keeps its storage alive.
inline void delete_gl_object(unsigned name) {
    detail::control(&detail::Controls::delete_gl_object, name);
}

} // namespace latecu::sim
