// Linear device memory.
#pragma once

#include <latecu/memory_pool.hpp>
#include <latecu/stream.hpp>
#include <latecu/view.hpp>

#include <initializer_list>

namespace latecu {

namespace detail {

Region allocate_device(ContextRef context, const Layout& layout);
/// A null pool means the shared one.
Region allocate_device(StreamRef stream, const Layout& layout, const MemoryPoolBase* pool);

/// Linear memory whose elements can initialise a buffer of T.
template <class Source, class T>
concept SourceOf =
    Memory<Source> && SameElement<Element<Source>, T> && (std::is_void_v<T> || !std::is_void_v<Element<Source>>);

} // namespace detail

/// Elements in device memory, not initialised unless they are copied from somewhere.
///
/// Made on a context, it is a plain allocation: making and freeing it are slow, and freeing waits for the device.
/// Made on a stream, it comes from a pool and is freed in that stream's order; before it dies, that stream must wait
/// for any other that uses it. Only a plain allocation can be shared with another process.
template <class T>
class DeviceBuffer : public detail::Owner<ViewBase<T, 1, MemoryKind::device>> {
    static_assert(!std::is_const_v<T>, "a buffer's elements cannot be const; a DeviceSpan's can");
    static constexpr bool typed = !std::is_void_v<T>;
    using Listed = std::conditional_t<typed, T, std::byte>;

public:
    DeviceBuffer() = default;

    DeviceBuffer(ContextRef context, Count count)
        requires typed
    {
        allocate(context, sizeof(T), count);
    }
    DeviceBuffer(StreamRef stream, Count count)
        requires typed
    {
        allocate(stream, sizeof(T), count);
    }
    DeviceBuffer(StreamRef stream, Count count, MemoryPoolRef pool)
        requires typed
    {
        allocate(stream, sizeof(T), count, &pool);
    }

    DeviceBuffer(ContextRef context, Count count, ElementSize element)
        requires(!typed)
    {
        allocate(context, element.bytes, count);
    }
    DeviceBuffer(StreamRef stream, Count count, ElementSize element)
        requires(!typed)
    {
        allocate(stream, element.bytes, count);
    }
    DeviceBuffer(StreamRef stream, Count count, ElementSize element, MemoryPoolRef pool)
        requires(!typed)
    {
        allocate(stream, element.bytes, count, &pool);
    }

    /// A copy of any memory: blocking on a context, and as Stream::copy() on a stream.
    template <detail::SourceOf<T> Source>
    DeviceBuffer(ContextRef context, Source&& source) {
        const detail::Region from = detail::region_of(source);
        allocate(context, element_size_of(from), from.layout.count());
        detail::copy(from, this->region(), nullptr);
    }
    template <detail::SourceOf<T> Source>
    DeviceBuffer(StreamRef stream, Source&& source) {
        const detail::Region from = detail::region_of(source);
        allocate(stream, element_size_of(from), from.layout.count());
        detail::copy(from, this->region(), &stream);
    }

    DeviceBuffer(ContextRef context, std::initializer_list<Listed> values)
        requires typed
        : DeviceBuffer(context, std::span(values.begin(), values.size())) {}
    DeviceBuffer(StreamRef stream, std::initializer_list<Listed> values)
        requires typed
        : DeviceBuffer(stream, std::span(values.begin(), values.size())) {}

private:
    static std::size_t element_size_of(const detail::Region& source) {
        detail::require_value(source, "source");
        return source.layout.element_size;
    }

    void allocate(ContextRef context, std::size_t element_size, std::size_t count) {
        this->assign(detail::allocate_device(context, detail::make_layout(element_size, {count, 1})));
    }
    void allocate(StreamRef stream, std::size_t element_size, std::size_t count, const MemoryPoolBase* pool = nullptr) {
        this->assign(detail::allocate_device(stream, detail::make_layout(element_size, {count, 1}), pool));
    }
};

template <class Where, detail::Memory Source>
DeviceBuffer(const Where&, Source&&) -> DeviceBuffer<std::remove_const_t<detail::Element<Source>>>;

} // namespace latecu
