#include "emulator/sim/streams/task_order.hpp"

#include <algorithm>
#include <utility>

namespace latecu::emulator {

struct TaskOrder::Chain {
    struct Wait {
        std::uint64_t index;
        HostTime time;
    };

    std::uint64_t length = 0;
    std::uint64_t put_first = 0; // How many of its tasks come before everything.
    std::vector<Wait> waits;     // Both members rise.
};

/// At most one place in each chain, sorted by chain.
struct TaskOrder::Entries {
    static std::shared_ptr<Entries> latest_of(std::vector<Place> places) {
        std::ranges::sort(places, [](const Place& a, const Place& b) {
            return a.chain != b.chain ? a.chain < b.chain : a.index > b.index;
        });
        const auto is_same_chain = [](const Place& a, const Place& b) { return a.chain == b.chain; };
        places.erase(std::unique(places.begin(), places.end(), is_same_chain), places.end());
        return std::make_shared<Entries>(Entries{std::move(places)});
    }

    std::vector<Place> places;
    std::size_t extended = 0; // None of so many, from the first, is still the last of its chain.
    bool is_shown = false;
};

/// A task's own place is kept apart from the rest, so a run of tasks in one stream copies no entries.
struct TaskOrder::Clock {
    const std::shared_ptr<Entries>& all_entries() {
        if (!with_latest) {
            std::vector<Place> places = earlier ? earlier->places : std::vector<Place>{};
            if (latest.chain)
                places.push_back(latest);
            with_latest = Entries::latest_of(std::move(places));
        }
        return with_latest;
    }

    std::shared_ptr<Entries> earlier; // Either may be null.
    Place latest;
    std::shared_ptr<Entries> with_latest; // Made once, however many tasks fork from here.
};

bool TaskOrder::Place::is_last() const {
    return chain && index == chain->length;
}

bool TaskOrder::Place::is_seen_by(HostTime time) const {
    const auto wait = std::ranges::lower_bound(chain->waits, index, {}, &Chain::Wait::index);
    return index <= chain->put_first || (wait != chain->waits.end() && wait->time <= time);
}

void TaskOrder::follow(std::span<const TaskOrder* const> predecessors) {
    std::vector<std::shared_ptr<Clock>> clocks{clock_};
    for (const TaskOrder* predecessor : predecessors) {
        follow_host(predecessor->host_time_);
        clocks.push_back(predecessor->clock_);
    }
    std::erase(clocks, nullptr);
    std::ranges::sort(clocks, {}, [](const auto& clock) { return std::pair(clock->earlier.get(), clock.get()); });
    clocks.erase(std::unique(clocks.begin(), clocks.end()), clocks.end());
    if (clocks.size() <= 1) {
        clock_ = clocks.empty() ? nullptr : clocks.front();
        return;
    }
    std::vector<Place> places;
    for (const Entries* merged = nullptr; const auto& clock : clocks) {
        if (clock->earlier && clock->earlier.get() != merged)
            places.insert(places.end(), clock->earlier->places.begin(), clock->earlier->places.end());
        merged = clock->earlier.get();
        places.push_back(clock->latest);
    }
    std::erase_if(places, [&](const Place& place) { return !place.chain || place.is_seen_by(host_time_); });
    clock_ = std::make_shared<Clock>(Clock{.earlier = Entries::latest_of(std::move(places))});
}

void TaskOrder::follow_host(HostTime now) {
    host_time_ = std::max(host_time_, now);
}

// It extends a chain whose last task it follows, if there is one that the host has not waited for.
void TaskOrder::take_place() {
    const auto can_extend = [&](const Place& place) { return place.is_last() && !place.is_seen_by(host_time_); };
    Clock next;
    if (clock_ && can_extend(clock_->latest)) {
        next = {clock_->earlier, clock_->latest};
    } else if (clock_) {
        const bool adds_nothing = !clock_->latest.chain || clock_->latest.is_seen_by(host_time_);
        next.earlier = adds_nothing ? clock_->earlier : clock_->all_entries();
        for (Entries* entries = next.earlier.get();
             entries && entries->extended < entries->places.size() && !next.latest.chain;)
            if (const Place& place = entries->places[entries->extended++]; can_extend(place))
                next.latest = place;
    }
    if (!next.latest.chain)
        next.latest.chain = std::make_shared<Chain>();
    next.latest.index = ++next.latest.chain->length;
    clock_ = std::make_shared<Clock>(std::move(next));
}

bool TaskOrder::follows(const TaskOrder& other) const {
    const Place& place = other.clock_->latest;
    if (place.is_seen_by(host_time_))
        return true;
    if (clock_ && clock_->latest.chain == place.chain)
        return clock_->latest.index >= place.index;
    if (!clock_ || !clock_->earlier)
        return false;
    const std::vector<Place>& places = clock_->earlier->places;
    const auto found = std::ranges::lower_bound(places, place.chain, {}, &Place::chain);
    return found != places.end() && found->chain == place.chain && found->index >= place.index;
}

void TaskOrder::show_to_host(HostTime now) const {
    const auto show = [now](const Place& place) {
        if (place.chain && !place.is_seen_by(now))
            place.chain->waits.push_back({place.index, now});
    };
    if (!clock_)
        return;
    show(clock_->latest);
    if (clock_->earlier && !std::exchange(clock_->earlier->is_shown, true))
        std::ranges::for_each(clock_->earlier->places, show);
}

bool TaskOrder::is_seen_by_host(HostTime now) const {
    const auto is_seen = [now](const Place& place) { return !place.chain || place.is_seen_by(now); };
    return !clock_ || (is_seen(clock_->latest) && (!clock_->earlier || clock_->earlier->is_shown ||
                                                   std::ranges::all_of(clock_->earlier->places, is_seen)));
}

void TaskOrder::put_first() const {
    if (clock_)
        for (const Place& place : clock_->all_entries()->places)
            place.chain->put_first = std::max(place.chain->put_first, place.index);
}

} // namespace latecu::emulator
