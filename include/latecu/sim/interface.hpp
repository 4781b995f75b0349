// What passes between <latecu/sim.hpp> and the simulated driver. The two may be built by
// different compilers, so it is all plain data and function pointers.
#pragma once

#include <latecu/sys/types.hpp>

#include <cstddef>
#include <cstdint>

namespace latecu::sim {

/// A size or an index in three dimensions.
struct Xyz {
    unsigned x = 0, y = 0, z = 0;
};

/// Where to sample a texture. A cubemap takes x, y and z as a direction; linear memory takes x as an index.
struct Coordinates {
    double x = 0, y = 0, z = 0;
    unsigned layer = 0;
    double level = 0; ///< The mipmap level of detail.
};

/// A texture or surface as a kernel names it: an object it was passed, or a reference that its module declares.
struct Image {
    Image(unsigned long long handle) : object(handle) {}
    Image(const char* name) : reference(name) {}

    unsigned long long object = 0;
    const char* reference = nullptr;
};

/// A pretend OpenGL texture or renderbuffer.
struct GlTexture {
    unsigned target = 0x0DE1; ///< GL_TEXTURE_2D.
    std::size_t width = 0, height = 0;
    std::size_t depth = 0; ///< The depth of a 3D texture, or the number of layers or cubemap faces.
    sys::ArrayFormat format = sys::ad_format_unsigned_int8;
    unsigned channels = 4;
    unsigned levels = 1;
};

/// The checks that cost time, and what a finding does. Bounds, alignment, the stack and barriers are always checked.
struct Checks {
    bool races = false;   ///< Between the threads of one launch, on shared and global memory.
    bool init = false;    ///< Reads of what was never written. It covers memory that is allocated while it is on.
    bool print = false;   ///< Whether findings, and a summary at exit, are also written to standard error.
    bool streams = false; ///< Between launches, copies and fills that nothing orders.
    bool leaks = false;   ///< Memory and objects that are still there at exit.
    /// Whether the program goes on after a finding that a GPU would not notice. Otherwise that is a fault.
    bool keep_going = false;
};

/// For a member of `Readings` that the GPU does not support.
inline constexpr std::int64_t unsupported = -1;

/// What the simulator's NVML tells of a device. The defaults are those of a healthy one at rest.
struct Readings {
    std::int64_t memory_of_others = 0; ///< The bytes that another process holds, and this one cannot allocate.
    std::int64_t utilization = 0, memory_utilization = 0;
    std::int64_t temperature = 35;
    std::int64_t milliwatts = 70'000, max_milliwatts = 700'000;
    std::int64_t sm_clock = 1980, max_sm_clock = 1980, memory_clock = 2619, max_memory_clock = 2619;
    std::int64_t throttle_reasons = 0; ///< NVML's bits: 4 is the power limit, and 0x20 heat.
    std::int64_t link_generation = 5, max_link_generation = 5, link_width = 16, max_link_width = 16;
    std::int64_t ecc_enabled = 1, corrected_errors = 0, uncorrected_errors = 0;
    std::int64_t mig_enabled = 0;
};

namespace detail {

/// Asking `cuGetExportTable` for this UUID yields the `Controls`. Its last character is their version.
inline constexpr char controls_uuid[] = "latecu.sim.ctl.3";

struct Parameter {
    std::size_t size, alignment;
    bool is_pointer;
};

/// One run of a kernel over its whole grid.
struct KernelRun {
    Xyz grid, block;
    std::size_t shared_bytes;
    const void* const* arguments;
    sys::Result (*global)(const KernelRun*, const char* name, void** address);
    sys::Result (*sample)(const KernelRun*, Image texture, const Coordinates*, std::uint32_t* four_channels);
    sys::Result (*locate)(const KernelRun*, Image surface, Xyz position, std::size_t element_size, void** address);
};

struct HostKernel {
    const Parameter* parameters;
    std::size_t parameter_count;
    void* callable;
    sys::Result (*run)(void* callable, const KernelRun*);
    void (*destroy)(void* callable);
};

/// Each returns success, or leaves its reason in `explanation`.
struct Controls {
    const char* (*explanation)();
    sys::Result (*register_kernel)(const char* name, const HostKernel*);
    sys::Result (*set_device_count)(int count);
    sys::Result (*set_device_memory)(int device, std::size_t bytes);
    sys::Result (*set_device_name)(int device, const char* name);
    sys::Result (*set_device_attribute)(int device, sys::DeviceAttribute, int value);
    sys::Result (*set_peer_access)(bool possible);
    sys::Result (*set_patience)(unsigned milliseconds);
    sys::Result (*fail)(const char* function, sys::Result, std::uint64_t skip, std::uint64_t times);
    sys::Result (*clear_failures)();
    sys::Result (*last_failed)(const char** function);
    sys::Result (*set_fault)(sys::Result);
    sys::Result (*call_count)(const char* function, std::uint64_t* count);
    sys::Result (*list_leaks)(void* list, void (*add)(void* list, const char*, std::uint64_t, std::size_t));
    sys::Result (*primary_context_holds)(int device, int* count);
    sys::Result (*set_gl_device)(int device);
    sys::Result (*create_gl_buffer)(std::size_t bytes, unsigned* name);
    sys::Result (*create_gl_texture)(const GlTexture*, unsigned* name);
    sys::Result (*gl_contents)(unsigned name, unsigned layer, unsigned level, std::byte** data, std::size_t* size);
    sys::Result (*delete_gl_object)(unsigned name);
    const char* (*explanation_of)(sys::Result); ///< Empty unless that was this thread's latest refusal.
    sys::Result (*unregister_kernel)(const char* name);
    sys::Result (*fail_allocations)(std::uint64_t skip, std::uint64_t times);
    sys::Result (*get_checks)(Checks*);
    sys::Result (*set_checks)(const Checks*);
    sys::Result (*set_shuffle_seed)(std::uint64_t seed);
    sys::Result (*set_instruction_budget)(std::uint64_t instructions);
    sys::Result (*set_readings)(int device, const Readings*);
    sys::Result (*set_nvml_failure)(int status);
    sys::Result (*take_findings)(void* list,
                                 void (*add)(void* list, const char* kind, const char* text, std::uint64_t count));
    sys::Result (*ignore_leak)(std::uint64_t handle);
};

} // namespace detail
} // namespace latecu::sim
