// latecu::sparse on the simulator. A process searches once, so ctest runs each suite with its own LATECU_CUSPARSE.
#include "fake_cusparse.hpp"
#include "tests/harness/test.hpp"

#include <latecu/latecu.hpp>
#include <latecu/sim.hpp>
#include <latecu/sparse.hpp>

using namespace latecu;

namespace {

struct Fixture {
    Fixture() {
        fake = {.current_context = []() -> void* { return ContextRef::current().native(); }};
    }
    Fixture(const Fixture&) = delete;
    Fixture& operator=(const Fixture&) = delete;
    ~Fixture() {
        CHECK(fake.live_handles == 0);
        CHECK(sim::leaks().empty());
        CHECK_FALSE(ContextRef::current());
    }

    FakeCusparse& fake = *sparse::function<FakeCusparse*()>("fake_cusparse")();
    Context gpu;
};

sys::Stream stream_of(const sparse::Handle& handle) {
    void* stream = nullptr;
    handle.call("cusparseGetStream", sparse::function<int(sparse::NativeHandle, void**)>("cusparseGetStream"), &stream);
    return static_cast<sys::Stream>(stream);
}

/// What holds whenever there is no cuSPARSE.
void check_absent(const char* reason) {
    CHECK_FALSE(sparse::library());
    CHECK_CONTAINS(sparse::library().summary(), "Could not load cuSPARSE");
    CHECK_CONTAINS(sparse::library().summary(), reason);
    CHECK(sparse::version() == 0);
    CHECK(sim::call_count("cuInit") == 0);

    const Stream stream{Context()};
    CHECK_ERROR(reason, sparse::Handle(stream));
    CHECK_ERROR("LATECU_CUSPARSE", sparse::function<int()>("cusparseSpMV"));
    CHECK_ERROR("mine failed with CUSPARSE_STATUS_INVALID_VALUE (3).", sparse::check(3, "mine"));

    std::vector<int> back(2);
    stream.copy(DeviceBuffer<int>(stream, {4, 5}), back);
    CHECK(back == std::vector{4, 5});
}

} // namespace

TEST_CASE("with no cuSPARSE, the answer is clear and the rest works" * doctest::test_suite("absent")) {
    check_absent("no-such-cusparse");
}

TEST_CASE("another library is not taken for cuSPARSE" * doctest::test_suite("impostor")) {
    check_absent("cusparseCreate");
}

TEST_CASE("a cuSPARSE that the driver is too old for is not taken" * doctest::test_suite("too-new")) {
    check_absent("is too new for the driver: it needs CUDA 13.0, and the driver supports 11.4");
}

TEST_SUITE_BEGIN("present");

TEST_CASE("the library's version and functions are found") {
    CHECK(sparse::version() == 12603);
    CHECK_ERROR("has no function cusparseSpMV", sparse::function<int()>("cusparseSpMV"));
}

TEST_CASE_FIXTURE(Fixture, "a handle is made, used and destroyed in its stream's context, which it keeps alive") {
    sparse::Handle handle{Stream(Context::create())};
    const sys::Context context = handle.context().native();
    CHECK(fake.created_in == context);
    CHECK(stream_of(handle) == handle.stream().native());
    handle.stream().synchronize();
    CHECK(handle.stream().query());

    const ContextScope other(gpu);
    handle.call(
        "mine",
        [&](sparse::NativeHandle native, int answer) {
            CHECK(native == handle.native());
            CHECK(ContextRef::current().native() == context);
            return answer;
        },
        0);
    CHECK(gpu.is_current());
    handle.reset();
    CHECK(fake.destroyed_in == context);
    CHECK_ERROR("the cuSPARSE handle holds nothing", handle.stream());
    CHECK_ERROR("the cuSPARSE handle holds nothing", stream_of(handle));
}

TEST_CASE_FIXTURE(Fixture, "a handle moves to another stream, and lets the first go") {
    const sparse::Handle handle{Stream(gpu)};
    const Stream second(gpu);
    const std::size_t objects = sim::leaks().size();
    handle.set_stream(second);
    CHECK(stream_of(handle) == second.native());
    CHECK(sim::leaks().size() == objects - 1);

    CHECK_ERROR("different contexts", handle.set_stream(Stream(Context::create())));
    fake.set_stream_status = 3;
    CHECK_ERROR("cusparseSetStream failed", handle.set_stream(Stream(gpu)));
    CHECK(handle.stream() == second);
}

TEST_CASE_FIXTURE(Fixture, "a status becomes an Error in cuSPARSE's words, and nothing leaks") {
    const Stream stream(gpu);
    fake.create_status = 1;
    CHECK_ERROR("cannot start on the simulator", sparse::Handle(stream));
    fake.set_stream_status = 3;
    CHECK_ERROR("cusparseSetStream failed with CUSPARSE_STATUS_INVALID_VALUE (3)", sparse::Handle(stream));
    try {
        sparse::Handle(stream).call("mine", [](sparse::NativeHandle) { return 2; });
        FAIL_CHECK("expected an Error");
    } catch (const Error& error) {
        CHECK(std::string(error.what()) == "mine failed with CUSPARSE_STATUS_ALLOC_FAILED (2): no room.");
        CHECK(error.code() == sys::error_out_of_memory);
    }
}

TEST_CASE_FIXTURE(Fixture, "a failure to destroy goes to the error handler") {
    static std::string heard;
    const ErrorHandler before = set_error_handler([](const Error& error) { heard = error.what(); });
    fake.destroy_status = 7;
    sparse::Handle(Stream(gpu)).reset();
    set_error_handler(before);
    CHECK_CONTAINS(heard, "cusparseDestroy failed");
}

TEST_SUITE_END();
