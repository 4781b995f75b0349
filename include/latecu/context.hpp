// Contexts: the address space on a device in which every other object lives.
#pragma once

#include <latecu/detail/object.hpp>
#include <latecu/device.hpp>
#include <latecu/extent.hpp>

#include <cstddef>

namespace latecu {

class ContextRef;

/// How a host thread waits for the GPU.
enum class Scheduling { automatic, spin, yield, sleep };

struct ContextOptions {
    Scheduling scheduling = Scheduling::automatic;

    friend bool operator==(const ContextOptions&, const ContextOptions&) = default;
};

struct MemoryInfo {
    std::size_t free = 0;
    std::size_t total = 0;
};

/// Stream priorities run from `lowest` down to `highest`: a smaller number is more urgent.
struct PriorityRange {
    int lowest = 0;
    int highest = 0;
};

/// What a Context and a ContextRef can do. None of it needs the context to be current.
class ContextBase : public detail::Object<sys::Context> {
public:
    Device device() const;
    ContextOptions options() const;
    MemoryInfo memory_info() const;
    PriorityRange priority_range() const;

    std::size_t limit(sys::Limit which) const;
    void set_limit(sys::Limit which, Count value) const;

    /// Blocks until all work on all of the context's streams is done. Throws while one of them is being captured.
    void synchronize() const;

    /// Lets this context's kernels reach the buffers of `peer`, plain and stream-ordered. Repeating it is harmless.
    void enable_peer_access(ContextRef peer) const;
    void disable_peer_access(ContextRef peer) const;

    bool is_current() const;

    /// Makes this the calling thread's current context until detach(). Only code outside latecu needs one, and
    /// ContextScope is the safer way; this pair is for handing a context from thread to thread.
    void attach() const;

    /// Brings back the context that was current before attach(). Throws if this one is not current.
    void detach() const;

    friend bool operator==(const ContextBase& a, const ContextBase& b) noexcept { return a.native_ == b.native_; }

protected:
    LATECU_DETAIL_BASE(ContextBase, "context");
};

/// A context that someone else keeps alive.
class ContextRef : public ContextBase {
public:
    LATECU_DETAIL_REF(ContextRef, ContextBase);

    /// Borrows a context. If latecu made it, objects built on the result keep it alive as usual.
    static ContextRef from_native(sys::Context context);

    /// The calling thread's current context, or an empty reference if it has none.
    static ContextRef current();
};

class Context : public detail::Owner<ContextBase> {
public:
    /// The primary context of a device (by default, the first), which the CUDA runtime and its libraries use too.
    /// latecu holds it from now until release_primary_context(), so making another Context is cheap.
    Context() : Context(Device()) {}
    explicit Context(Device device);

    /// The primary context, with its options changed for the whole process.
    Context(Device device, const ContextOptions& options);

    /// A new context, apart from the primary one. It is not made current.
    static Context create(Device device = Device(), const ContextOptions& options = {});

    /// An owner of nothing, as every other is by default: for a member that gets its value later. It needs no GPU.
    static Context none() noexcept { return Context(Empty{}); }

private:
    struct Empty {};
    explicit Context(Empty /*tag*/) noexcept {}
};

/// Gives up what latecu holds on a device for reuse: the primary context and the cached memory.
/// They go when the last object that uses them does, and come back on demand.
void release_primary_context(Device device = Device());

/// Makes a context current on this thread, for code outside latecu, and keeps it alive meanwhile.
class [[nodiscard]] ContextScope {
public:
    explicit ContextScope(ContextRef context);
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope();

private:
    detail::Resource* context_;
};

namespace detail {

ContextRef context_of(const Anchor& anchor) noexcept;

/// An object that lives in a context.
template <class Native>
class ContextObject : public Object<Native> {
public:
    ContextRef context() const noexcept { return context_of(this->anchor_); }

protected:
    LATECU_DETAIL_BASE(ContextObject, "object");
};

} // namespace detail
} // namespace latecu
