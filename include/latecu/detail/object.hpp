// The pattern of every wrapper. A class XBase holds the operations, written once; XRef adds copying to it, and
// Owner<XBase> adds ownership. Neither derives from the other, so no assignment to a reference can reach an owner.
#pragma once

#include <latecu/sys/types.hpp>

#include <type_traits>
#include <utility>

namespace latecu::detail {

/// The reference-counted record of a driver object. drop() releases a reference; disown() also gives the object up.
class Resource;
void drop(Resource* resource) noexcept;
void disown(Resource* resource) noexcept;

/// An object's context, and the resource that anything built on the object must keep alive (null if it is borrowed).
struct Anchor {
    sys::Context context = nullptr;
    Resource* resource = nullptr;
};

/// Gives latecu's own code access to the private members of its public classes.
struct Access {
    template <class T>
    static const Anchor& anchor(const T& object) noexcept {
        return object.anchor_;
    }

    /// What messages call an object of this type.
    template <class T>
    static constexpr const char* noun = T::noun;

    template <class T>
    static auto region(const T& memory) -> decltype(memory.region()) {
        return memory.region();
    }

    template <class T>
    static auto kernel_argument(const T& object) -> decltype(object.kernel_argument()) {
        return object.kernel_argument();
    }

    /// Gives an empty object its handle. An owner takes over the anchor's reference.
    template <class T, class Native>
    static void assign(T& object, Native native, const Anchor& anchor) noexcept {
        object.native_ = native;
        object.anchor_ = anchor;
    }
};

template <class Native>
class Object {
public:
    /// The driver's handle, for use with other CUDA code.
    Native native() const noexcept { return native_; }

    /// False for an object that was never given a value, or was moved from, reset or released.
    explicit operator bool() const noexcept { return anchor_.context != nullptr || native_ != Native{}; }

protected:
    friend Access;

    Object() = default;
    Object(const Object&) = default;
    Object& operator=(const Object&) = default;
    ~Object() = default;

    Native native_{};
    Anchor anchor_;
};

/// Declares the special members of an XBase class: there for XRef and Owner, and closed to everyone else.
#define LATECU_DETAIL_BASE(Class, what)                                                                                \
    friend ::latecu::detail::Access;                                                                                   \
    static constexpr const char* noun = what;                                                                          \
    Class() = default;                                                                                                 \
    Class(const Class&) = default;            /* NOLINT(bugprone-macro-parentheses) */                                 \
    Class& operator=(const Class&) = default; /* NOLINT(bugprone-macro-parentheses) */                                 \
    ~Class() = default

#if defined(__clang__) && !defined(__NVCC__)
#define LATECU_DETAIL_LIFETIME_BOUND [[clang::lifetimebound]]
#else
#define LATECU_DETAIL_LIFETIME_BOUND
#endif

template <class Base>
class Owner;

template <class Base>
void as_owner(const Owner<Base>&);

/// Whether T, as deduced for a forwarding reference, is an owner that is a temporary.
template <class T>
concept TemporaryOwner = !std::is_reference_v<T> && requires(T owner) { detail::as_owner(owner); };

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares a reference's default constructor, and has every compiler warn of assigning it a temporary owner.
/// Initialising it from one is left to LATECU_DETAIL_LIFETIME_BOUND: to the language, that is just like an argument.
#define LATECU_DETAIL_EMPTY_REF(Ref)                                                                                   \
    template <::latecu::detail::TemporaryOwner Temporary>                                                              \
        requires std::is_convertible_v<Temporary&, Ref>                                                                \
    [[deprecated("the reference would dangle: keep the owner in a variable")]] Ref& operator=(Temporary&& owner) {     \
        return *this = Ref(owner);                                                                                     \
    }                                                                                                                  \
    Ref() = default

/// Declares the constructors of an XRef class: empty, from an XBase, and from an owner that must outlive it.
#define LATECU_DETAIL_REF(Ref, Base)                                                                                   \
    Ref(const Base& other) noexcept : Base(other) {}                                                                   \
    Ref(const ::latecu::detail::Owner<Base>& owner LATECU_DETAIL_LIFETIME_BOUND) noexcept : Base(owner) {}             \
    LATECU_DETAIL_EMPTY_REF(Ref)
// NOLINTEND(bugprone-macro-parentheses)

template <class Base>
class Owner : public Base {
public:
    Owner(Owner&& other) noexcept : Base(other) { other.forget(); }

    Owner& operator=(Owner&& other) noexcept {
        if (this != &other) {
            reset();
            Base::operator=(other);
            other.forget();
        }
        return *this;
    }

    /// Lets go now. The driver's object is destroyed as soon as nothing that was built on it is left.
    void reset() noexcept { drop(forget()); }

    /// Hands the driver's object to the caller, who must destroy it, and until then keep alive what it was built on.
    [[nodiscard]] auto release() noexcept {
        const auto native = this->native();
        disown(forget());
        return native;
    }

protected:
    Owner() = default;
    ~Owner() { drop(this->anchor_.resource); }

private:
    Resource* forget() noexcept {
        struct Empty : Base {};
        Resource* const resource = this->anchor_.resource;
        Base::operator=(Empty());
        return resource;
    }
};

} // namespace latecu::detail
