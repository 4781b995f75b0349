// Streams: queues of work that the GPU runs in order.
#pragma once

#include <latecu/copy.hpp>
#include <latecu/event.hpp>
#include <latecu/kernel.hpp>
#include <latecu/launch.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace latecu {

class ExecutableGraphRef;
class GreenContextBase;
template <class... Params>
class LibraryKernel;

struct StreamOptions {
    /// Smaller is more urgent. A value outside the context's priority_range() is brought into it.
    int priority = 0;
    /// Whether the stream and the legacy default stream wait for each other's work.
    bool blocking = false;

    friend bool operator==(const StreamOptions&, const StreamOptions&) = default;
};

namespace detail {

/// A callable with its type erased.
class Callback {
public:
    virtual ~Callback() = default;
    virtual void run(sys::Result status) = 0;
    virtual bool takes_status() const noexcept = 0;
};

/// A bool would take a status too, and be false for success.
template <class Callable>
concept TakesBool =
    requires(Callable& callable) { callable({true}); } && !requires(Callable& callable) { callable({2}); };

template <class Callable>
concept StreamCallback =
    std::is_invocable_v<Callable&> || (std::is_invocable_v<Callable&, sys::Result> && !TakesBool<Callable>);

template <class Callable>
class CallbackFor final : public Callback {
    static constexpr bool plain = std::is_invocable_v<Callable&>;

public:
    explicit CallbackFor(Callable callable) : callable_(std::move(callable)) {}

    void run([[maybe_unused]] sys::Result status) override {
        if constexpr (plain)
            callable_();
        else
            callable_(status);
    }

    bool takes_status() const noexcept override { return !plain; }

private:
    Callable callable_;
};

} // namespace detail

/// What a Stream and a StreamRef can do. Unless it says that it blocks, a call only adds work to the stream.
class StreamBase : public detail::ContextObject<sys::Stream> {
public:
    StreamOptions options() const;

    /// Whether all the work so far is done.
    bool query() const;

    /// Blocks until all the work so far is done.
    void synchronize() const;

    /// Holds later work back until an event is done, or the work that is on another stream now.
    void wait(EventRef event) const;
    void wait(StreamRef other) const;

    /// A new event, recorded here.
    Event record(const EventOptions& options = {}) const;

    /// As latecu::copy(), in the stream's order. On return a pageable source has been read and a pageable destination
    /// is complete, so with either it may block until earlier work is done.
    template <class From, class To>
        requires detail::Copyable<From, To>
    void copy(From&& from, To&& to) const {
        detail::copy(detail::region_of(from), detail::region_of(to), this);
    }

    /// As latecu::fill(), in the stream's order. It blocks only for pageable memory.
    template <class To, class Value = detail::FillValue<To>>
        requires detail::Fillable<To, Value>
    void fill(To&& to, const Value& value) const {
        detail::fill_with(to, value, this);
    }

    /// Runs a kernel. Each argument must convert to its parameter without narrowing, or be an integer constant that
    /// fits. Device and managed memory stands for its pointer, and must stay alive until the kernel is done.
    template <class... Params>
    void launch(const Kernel<Params...>& kernel, const LaunchConfig& config,
                detail::ArgumentFor<Params>... arguments) const {
        void* pointers[] = {&arguments.value..., nullptr};
        submit(kernel, config, pointers, nullptr);
    }

    /// The same for a library's kernel (see <latecu/library.hpp>), which suits a stream of any context.
    template <class... Params>
    void launch(const LibraryKernel<Params...>& kernel, const LaunchConfig& config,
                detail::ArgumentFor<Params>... arguments) const;

    /// Runs a graph (see <latecu/graph.hpp>), after any earlier run of it on another stream.
    void launch(ExecutableGraphRef graph) const;

    /// Runs a kernel on arguments known only at run time, given as a pointer to each.
    void launch_indirect(KernelRef kernel, const LaunchConfig& config, std::span<void* const> arguments) const;

    /// The same, given as one block of bytes laid out like a struct of the parameters. It cannot be cooperative.
    void launch_packed(KernelRef kernel, const LaunchConfig& config, std::span<const std::byte> arguments) const;

    /// Calls `callable` on a thread of the driver's, after the work so far and before any that follows.
    /// One that takes a sys::Result is told whether that work failed; one that takes nothing is then not called.
    /// It must not use CUDA, but it may destroy latecu's objects. Its exceptions go to the error handler.
    template <detail::StreamCallback Callable>
    void enqueue(Callable callable) const {
        submit(new detail::CallbackFor<Callable>(std::move(callable)));
    }

    friend bool operator==(const StreamBase& a, const StreamBase& b) noexcept {
        return a.native_ == b.native_ && a.anchor_.context == b.anchor_.context;
    }

protected:
    LATECU_DETAIL_BASE(StreamBase, "stream");

private:
    void submit(const KernelBase& kernel, const LaunchConfig& config, void** pointers, void** extra) const;
    /// Takes ownership, even if it throws.
    void submit(detail::Callback* callback) const;
};

/// A stream that someone else keeps alive.
class StreamRef : public StreamBase {
public:
    LATECU_DETAIL_REF(StreamRef, StreamBase);

    static StreamRef from_native(ContextRef context, sys::Stream stream);

    /// Asks the driver for the stream's context; for a default stream, that is the current one.
    static StreamRef from_native(sys::Stream stream);

    /// The default stream that waits for, and holds up, every blocking stream of the context.
    static StreamRef legacy(ContextRef context);

    /// The default stream of whichever thread uses this reference.
    static StreamRef per_thread(ContextRef context);
};

/// Destroying a stream does not wait: the work that it was given still runs.
class Stream : public detail::Owner<StreamBase> {
public:
    Stream() = default;
    explicit Stream(ContextRef context, const StreamOptions& options = {});

    /// A stream whose kernels run on a share of the device (see <latecu/green_context.hpp>). It cannot be blocking.
    explicit Stream(const GreenContextBase& part, const StreamOptions& options = {});
};

} // namespace latecu
