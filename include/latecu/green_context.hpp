// Green contexts: shares of a GPU's multiprocessors, each with streams of its own. Needs Feature::green_contexts.
#pragma once

#include <latecu/stream.hpp>

#include <vector>

namespace latecu {

/// What a GreenContext and a GreenContextRef can do, besides `Stream(part)`. Their context() is the device's primary
/// one, whose buffers, kernels and events work on their streams.
class GreenContextBase : public detail::ContextObject<sys::GreenCtx> {
public:
    int multiprocessors() const;

    /// Blocks until the work on this part's streams is done.
    void synchronize() const;

protected:
    LATECU_DETAIL_BASE(GreenContextBase, "green context");
};

/// A green context that someone else keeps alive.
class GreenContextRef : public GreenContextBase {
public:
    LATECU_DETAIL_REF(GreenContextRef, GreenContextBase);

    static GreenContextRef from_native(ContextRef primary, sys::GreenCtx part);
};

/// Made by split_multiprocessors(). Its streams keep it alive, and destroying it blocks until their work is done.
class GreenContext : public detail::Owner<GreenContextBase> {
public:
    GreenContext() = default;
};

struct SplitOptions {
    /// Allows smaller steps in size, at the cost of large thread-block clusters. CUDA 12.5.
    bool fine_grained = false;
};

/// Shares of a device that have no multiprocessor in common.
struct Split {
    std::vector<GreenContext> parts;
    /// The multiprocessors that are in no part. It holds nothing if there are none.
    GreenContext rest;
};

/// One part for each of `sizes`, with at least that many multiprocessors: the device rounds up.
/// Throws if they do not all fit. Parts from different calls may overlap, and ordinary streams use the whole device.
Split split_multiprocessors(Device device, const std::vector<int>& sizes, const SplitOptions& options = {});

} // namespace latecu
