// Moving each library's handle between streams, with a stand-in. The simulator runs work only when something waits for
// it, so a missing wait shows as work that has not run.
#include "tests/libraries/fakes.hpp"
#include "tests/libraries/handle/global_capture.hpp"

#include <latecu/cublas.hpp>
#include <latecu/cufft.hpp>
#include <latecu/curand.hpp>
#include <latecu/cusolver.hpp>
#include <latecu/graph.hpp>
#include <latecu/sparse.hpp>

#include <thread>

using namespace latecu;

namespace {

bool with_fakes() {
    test::Environment environment{{"LATECU_DRIVER", test::simulator_of("13.2")}};
    for (const char* name : {"LATECU_CUBLAS", "LATECU_CUFFT", "LATECU_CURAND", "LATECU_CUSOLVER", "LATECU_CUSPARSE"})
        environment[name] = test::fake("math-12");
    return test::isolated(environment);
}

template <class Handle>
struct Moving {
    /// Queues work through the handle, which adds a letter to `ran`.
    void use(char letter) {
        handle.call("mine", [&](auto /*native*/) {
            handle.stream().enqueue([this, letter] { ran += letter; });
            return 0;
        });
    }

    /// What has run once the handle's stream is done.
    const std::string& finish() {
        handle.stream().synchronize();
        return ran;
    }

    std::string ran;
    Context gpu;
    Stream first{gpu}, second{gpu}, third{gpu};
    Handle handle{first};
};

/// Gives `check` a new `Moving` for each library, in a process of its own.
template <class Check>
void for_every_library(Check check) {
    if (!with_fakes())
        return;
    check(Moving<cublas::Handle>());
    check(Moving<cufft::Handle>());
    check(Moving<curand::Handle>());
    check(Moving<cusolver::Handle>());
    check(Moving<sparse::Handle>());
}

void allocate_and_free() {
    sys::Deviceptr address = 0;
    CHECK(driver().MemAlloc_v2(&address, 16) == sys::success);
    CHECK(driver().MemFree_v2(address) == sys::success);
}

} // namespace

TEST_CASE("a handle's work on a new stream waits for its earlier work, and set_stream does not") {
    for_every_library([](auto&& it) {
        it.use('a');
        it.first.enqueue([&] { it.ran += 'b'; }); // As a call with native() would.
        it.handle.set_stream(it.second);
        it.handle.set_stream(it.third);
        it.use('c');
        CHECK(it.ran.empty());
        CHECK(it.finish() == "abc");
    });
}

TEST_CASE("the wait holds after the old stream has been destroyed") {
    for_every_library([](auto&& it) {
        it.use('a');
        REQUIRE(driver().StreamDestroy_v2(it.first.release()) == sys::success);
        const sys::Stream lent = it.second.release();
        it.handle.set_stream(StreamRef::from_native(it.gpu, lent));
        it.use('b');
        REQUIRE(driver().StreamDestroy_v2(lent) == sys::success);
        it.handle.set_stream(it.third);
        it.use('c');
        CHECK(it.finish() == "abc");
    });
}

TEST_CASE("the wait holds from one thread's default stream to another's") {
    for_every_library([](auto&& it) {
        const auto use_on_own_stream = [&](char letter) {
            it.handle.set_stream(StreamRef::per_thread(it.gpu));
            it.use(letter);
        };
        std::thread(use_on_own_stream, 'a').join();
        use_on_own_stream('b');
        std::thread(use_on_own_stream, 'c').join();
        it.handle.set_stream(it.second);
        CHECK(it.finish() == "abc");
    });
}

TEST_CASE("a handle that moves into a capture finishes its earlier work first") {
    for_every_library([](auto&& it) {
        it.use('a');
        const Graph graph = Graph::capture(it.second, [&] {
            it.handle.set_stream(it.second);
            it.use('b');
        });
        it.second.launch(ExecutableGraph(graph));
        it.handle.set_stream(it.third);
        CHECK(it.finish() == "ab");
    });
}

TEST_CASE("a move within a capture is an edge of the graph, and a move out of it brings no stream in") {
    for_every_library([](auto&& it) {
        it.use('a');
        const Graph graph = Graph::capture(it.first, [&] {
            it.handle.set_stream(it.first);
            it.second.wait(it.first);
            it.use('b');
            it.handle.set_stream(it.second);
            it.use('c');
            it.handle.set_stream(it.first);
            it.use('d');
            it.handle.set_stream(it.third);
        });
        CHECK(it.ran.empty());
        CHECK(it.finish() == "a");
        it.third.launch(ExecutableGraph(graph));
        CHECK(it.finish() == "abcd");
    });
}

TEST_CASE("a handle that is made, used and moved beside a global capture does not spoil it") {
    for_every_library([](auto&& it) {
        cublas::function<void(void (*)())>("fake_on_create")(allocate_and_free);
        decltype(it.handle) made;
        const auto work = [&] {
            made = decltype(it.handle)(it.first);
            made.call("mine", [](auto /*native*/) { return allocate_and_free(), 0; });
            made.set_stream(it.second);
        };
        CHECK(test::beside_global_capture(it.gpu, work) == sys::success);
    });
}

TEST_CASE("cuBLAS keeps its workspace when its stream is set") {
    if (!with_fakes())
        return;
    const Moving<cublas::Handle> it;
    const auto set_workspace = cublas::function<int(cublas::NativeHandle, void*, std::size_t)>("cublasSetWorkspace_v2");
    const auto workspace = [&] {
        return cublas::function<void*(cublas::NativeHandle)>("fake_workspace")(it.handle.native());
    };
    int memory[2] = {};

    set_workspace(it.handle.native(), &memory[0], 4U);
    it.handle.set_stream(it.first);
    CHECK(workspace() == &memory[0]);

    it.handle.call("cublasSetWorkspace", set_workspace, &memory[1], 4U);
    CHECK_ERROR("INVALID_VALUE", it.handle.call("cublasSetWorkspace", set_workspace, &memory[0], 1U));
    it.handle.call(
        "cublasOther", [](auto... /*arguments*/) { return 0; }, &memory[0], 4U);
    it.handle.set_stream(it.second);
    CHECK(workspace() == &memory[1]);

    // The same stream is set again if the program has changed it behind the handle's back.
    cublas::function<int(cublas::NativeHandle, sys::Stream)>("cublasSetStream_v2")(it.handle.native(), nullptr);
    it.handle.set_stream(it.second);
    CHECK(workspace() == &memory[1]);
}
