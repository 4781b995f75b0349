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

using AnyOwner = std::shared_ptr<void>;

template <class Owner>
AnyOwner any_owner(Owner owner) {
    return std::make_shared<Owner>(std::move(owner));
}

/// What the threads share: a heap of objects that any of them may be the one to drop.
struct SharedObjects {
    AnyOwner swap(AnyOwner given, std::size_t place) {
        const std::scoped_lock lock(mutex);
        return std::exchange(owners[place % owners.size()], std::move(given));
    }

    std::mutex mutex;
    std::array<AnyOwner, 16> owners;
    std::atomic<int> live_callables{0};
};

/// A callable whose destructor uses latecu, if it is not in a callback.
class ReentrantCallable {
public:
    ReentrantCallable(SharedObjects& objects, AnyOwner held) : objects_(objects), held_(std::move(held)) {
        ++objects.live_callables;
    }
    ReentrantCallable(const ReentrantCallable&) = delete;
    ReentrantCallable& operator=(const ReentrantCallable&) = delete;

    ~ReentrantCallable() {
        const sys::Result code = test::code_of([] { Event{Context()}; });
        CHECK((code == sys::success || code == sys::error_not_permitted));
        --objects_.live_callables;
    }

private:
    SharedObjects& objects_;
    AnyOwner held_;
};

/// One thread's part. Its total shows that every launch ran once, and that no capture was spoilt.
class Worker {
public:
    Worker(SharedObjects& objects, unsigned seed) : objects_(objects), random_(seed) {}

    void run(int steps) {
        while (steps-- > 0)
            step();
        CHECK(test::download(total_) == std::vector{expected_});
    }

private:
    std::size_t pick(std::size_t choices) { return random_() % choices; }
    AnyOwner take() { return objects_.swap({}, random_()); }
    Kernel<int*, int> load() const { return Module(gpu_, test::tally_image()).kernel<int*, int>("tally"); }

    template <class Memory>
    AnyOwner in_use(Memory memory) const {
        stream_.copy(total_, memory);
        return any_owner(std::move(memory));
    }

    AnyOwner make() {
        const bool can_map = gpu_.device().supports(Feature::virtual_memory);
        switch (pick(can_map ? 9 : 7)) {
        case 0:
            return in_use(DeviceBuffer<int>(gpu_, 1));
        case 1:
            return in_use(DeviceBuffer<int>(stream_, 1));
        case 2:
            return in_use(PinnedBuffer<int>(gpu_, 1));
        case 3:
            return any_owner(stream_.record());
        case 4:
            return any_owner(DeviceBuffer<int>(Stream(gpu_), 1));
        case 5:
            return any_owner(Texture(Array<int>(gpu_, {2, 2})));
        case 6:
            return any_owner(load());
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
            stream_.enqueue([reentrant = std::make_shared<ReentrantCallable>(objects_, take())] {});
        });
    }

    void run_graph() {
        ExecutableGraph graph(capture());
        stream_.launch(graph);
        ++expected_;
        if (pick(3) == 0)
            graph.update(capture());
        if (pick(2) == 0)
            objects_.swap(any_owner(std::move(graph)), random_());
    }

    void step() {
        switch (pick(12)) {
        case 0:
            return stream_.enqueue([reentrant = std::make_shared<ReentrantCallable>(objects_, take())] {});
        case 1:
            return stream_.enqueue([&objects = objects_, place = random_()] { objects.swap({}, place); });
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
            objects_.swap(make(), random_());
        }
    }

    SharedObjects& objects_;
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
        SharedObjects objects;
        std::array<std::future<void>, threads> workers;
        for (unsigned index = 0; index < threads; ++index)
            workers.at(index) =
                std::async(std::launch::async, [&, index] { Worker(objects, seed * threads + index).run(steps); });

        const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
        for (const std::future<void>& worker : workers) {
            if (worker.wait_until(deadline) == std::future_status::timeout) {
                FAIL_CHECK("the threads are deadlocked");
                std::abort(); // They could never be joined.
            }
        }
        for (std::future<void>& worker : workers)
            CHECK_NOTHROW(worker.get());
        gpu.synchronize();
        objects.owners = {};
        gpu.synchronize();
        CHECK(objects.live_callables == 0);
    }
}
