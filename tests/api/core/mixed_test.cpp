// Objects, callbacks, captures and threads, mixed at random. The fixture then checks that nothing leaked or failed.
#include "tests/api/suite.hpp"
#include "tests/api/tally.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/staging.hpp>
#include <latecu/texture.hpp>

#include <array>
#include <atomic>
#include <cstdlib>
#include <future>
#include <memory>
#include <mutex>
#include <random>

namespace {

using Thing = std::shared_ptr<void>;

template <class Owner>
Thing thing(Owner owner) {
    return std::make_shared<Owner>(std::move(owner));
}

/// What the threads share: a heap of objects that any of them may be the one to drop.
struct Commons {
    Thing swap(Thing given, std::size_t place) {
        const std::scoped_lock lock(mutex);
        return std::exchange(things[place % things.size()], std::move(given));
    }

    std::mutex mutex;
    std::array<Thing, 16> things;
    std::atomic<int> live_callables{0};
};

/// A callable whose destructor uses latecu, if it is not in a callback.
class Meddler {
public:
    Meddler(Commons& commons, Thing held) : commons_(commons), held_(std::move(held)) { ++commons.live_callables; }
    Meddler(const Meddler&) = delete;
    Meddler& operator=(const Meddler&) = delete;

    ~Meddler() {
        const sys::Result code = test::code_of([] { Event{Context()}; });
        CHECK((code == sys::success || code == sys::error_not_permitted));
        --commons_.live_callables;
    }

private:
    Commons& commons_;
    Thing held_;
};

/// One thread's part. Its total shows that every launch ran once, and that no capture was spoilt.
class Player {
public:
    Player(Commons& commons, unsigned seed) : commons_(commons), random_(seed) {}

    void play(int steps) {
        while (steps-- > 0)
            step();
        CHECK(test::download(total_) == std::vector{expected_});
    }

private:
    std::size_t pick(std::size_t choices) { return random_() % choices; }
    Thing take() { return commons_.swap({}, random_()); }
    Kernel<int*, int> load() const { return Module(gpu_, test::tally_image()).kernel<int*, int>("tally"); }

    template <class Memory>
    Thing in_use(Memory memory) const {
        stream_.copy(total_, memory);
        return thing(std::move(memory));
    }

    Thing make() {
        const bool can_map = gpu_.device().supports(Feature::virtual_memory);
        switch (pick(can_map ? 9 : 7)) {
        case 0:
            return in_use(DeviceBuffer<int>(gpu_, 1));
        case 1:
            return in_use(DeviceBuffer<int>(stream_, 1));
        case 2:
            return in_use(PinnedBuffer<int>(gpu_, 1));
        case 3:
            return thing(stream_.record());
        case 4:
            return thing(DeviceBuffer<int>(Stream(gpu_), 1));
        case 5:
            return thing(Texture(Array<int>(gpu_, {2, 2})));
        case 6:
            return thing(load());
        case 7:
            return in_use(DeviceVector<int>(gpu_, 1, {.max_size = 1}));
        default:
            return in_use(DeviceVector<int>(stream_, 1, {.max_size = 1}));
        }
    }

    Graph capture() {
        const Kernel<int*, int> tally = load();
        return Graph::capture(stream_, [&] {
            side_.wait(stream_);
            side_.launch(tally, test::one_thread, total_, 1);
            take();
            std::this_thread::yield();
            stream_.wait(side_);
            stream_.enqueue([meddler = std::make_shared<Meddler>(commons_, take())] {});
        });
    }

    void run_graph() {
        ExecutableGraph graph(capture());
        stream_.launch(graph);
        ++expected_;
        if (pick(3) == 0)
            graph.update(capture());
        if (pick(2) == 0)
            commons_.swap(thing(std::move(graph)), random_());
    }

    void step() {
        switch (pick(12)) {
        case 0:
            return stream_.enqueue([meddler = std::make_shared<Meddler>(commons_, take())] {});
        case 1:
            return stream_.enqueue([&commons = commons_, place = random_()] { commons.swap({}, place); });
        case 2:
        case 3:
            return run_graph();
        case 4:
            return stream_.synchronize();
        case 5:
            return static_cast<void>(stream_.query());
        case 6:
            return pick(2) == 0 ? release_primary_context() : configure_staging({});
        case 7:
            CHECK(test::code_of([&] { DeviceBuffer<char>(gpu_, std::size_t{1} << 42); }) == sys::error_out_of_memory);
            return;
        default:
            commons_.swap(make(), random_());
        }
    }

    Commons& commons_;
    std::mt19937 random_;
    Context gpu_;
    Stream stream_{gpu_};
    Stream side_{gpu_};
    DeviceBuffer<int> total_{stream_, {0}};
    int expected_ = 0;
};

unsigned number_from(const char* variable, unsigned otherwise) {
    const char* const text = std::getenv(variable);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

} // namespace

GPU_TEST("objects, callbacks, captures and threads mix at random") {
    constexpr unsigned threads = 4;
    constexpr int steps = 100;
    for (unsigned seed = 0, seeds = number_from("LATECU_TEST_SEEDS", 3); seed < seeds; ++seed) {
        CAPTURE(seed);
        Commons commons;
        std::array<std::future<void>, threads> players;
        for (unsigned index = 0; index < threads; ++index)
            players.at(index) =
                std::async(std::launch::async, [&, index] { Player(commons, seed * threads + index).play(steps); });

        const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
        for (const std::future<void>& player : players) {
            if (player.wait_until(deadline) == std::future_status::timeout) {
                FAIL_CHECK("the threads are deadlocked");
                std::abort(); // They could never be joined.
            }
        }
        for (std::future<void>& player : players)
            CHECK_NOTHROW(player.get());
        gpu.synchronize();
        commons.things = {};
        gpu.synchronize();
        CHECK(commons.live_callables == 0);
    }
}
