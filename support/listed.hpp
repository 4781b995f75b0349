// An intrusive list of the live objects of a type, with one mutex for the type.
#pragma once

#include "support/immortal.hpp"

#include <mutex>
#include <utility>

namespace latecu::detail {

/// A base for objects that any thread must be able to find while they live. Listing one allocates nothing, and the list
/// serves before main() and after it.
template <class T>
class Listed {
public:
    /// The list of every T, which is locked while this lives.
    class List {
    public:
        void add(T& item) noexcept {
            item.next_ = std::exchange(head_, &item);
            item.link_ = &head_;
            if (item.next_ != nullptr)
                item.next_->link_ = &item.next_;
        }

        /// One that is not on the list is fine.
        void remove(T& item) noexcept {
            if (item.link_ == nullptr)
                return;
            if (item.next_ != nullptr)
                item.next_->link_ = item.link_;
            *std::exchange(item.link_, nullptr) = item.next_;
        }

        /// The first that `wanted` accepts, or null.
        template <class Predicate>
        T* find(Predicate wanted) const {
            T* item = head_;
            while (item != nullptr && !wanted(*item))
                item = item->next_;
            return item;
        }

        template <class Action>
        void for_each(Action action) const {
            for (T* item = head_; item != nullptr; item = item->next_)
                action(*item);
        }

    private:
        static std::mutex& mutex() noexcept {
            static Immortal<std::mutex> the_mutex;
            return *the_mutex;
        }

        std::scoped_lock<std::mutex> lock_{mutex()};
    };

private:
    static inline T* head_ = nullptr;
    T* next_ = nullptr;
    T** link_ = nullptr; ///< what points to this one
};

} // namespace latecu::detail
