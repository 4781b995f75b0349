// Surface objects: the way in which kernels write to an array.
#pragma once

#include <latecu/array.hpp>

namespace latecu {

/// What a Surface and a SurfaceRef can do. In a launch, one stands for a parameter of type sys::SurfObject.
class SurfaceBase : public detail::ContextObject<sys::SurfObject> {
public:
    /// Asks the driver.
    ArrayView<void> array() const;

protected:
    LATECU_DETAIL_BASE(SurfaceBase, "surface");

    sys::SurfObject kernel_argument() const {
        if (!*this)
            detail::refuse_empty(noun);
        return native_;
    }
};

/// A surface object that someone else keeps alive.
class SurfaceRef : public SurfaceBase {
public:
    LATECU_DETAIL_REF(SurfaceRef, SurfaceBase);

    static SurfaceRef from_native(ContextRef context, sys::SurfObject surface);
};

/// A surface object. It keeps its array alive, and must itself outlive the kernels that use it.
class Surface : public detail::Owner<SurfaceBase> {
public:
    Surface() = default;

    /// Takes a whole array, or a level of a mipmapped one, that was made with the option `surface`.
    explicit Surface(const ArrayView<void>& array);
};

} // namespace latecu
