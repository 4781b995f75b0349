#include "corpus.hpp"

using namespace corpus;
using latecu::cover;
using std::size_t;

TEST_CASE("blocks synchronise by fences, locks and swaps" * a_compiler) {
    const Numbers in = numbers(300);
    for (const char* kernel : {"sum_with_fence", "sum_with_lock", "sum_with_swaps"})
        check("patterns", kernel, cover(in.size(), 128), in, {sum(in, 0, in.size())});
    check("patterns", "any_is_odd", cover(in.size(), 128), in, {1});
    check("patterns", "histogram", {.grid = 1, .block = 96, .shared_bytes = 64}, in, histogram(in));
}

TEST_CASE("padding and the rest of a tile are read, and do no harm" * a_compiler) {
    const Numbers in = numbers(300);
    check("patterns", "add_neighbours", cover(in.size(), 128), in,
          table(300, [&](size_t i) { return sum(in, i, std::min(i + 2, in.size())); }));
    check("patterns", "copy_padded", one_block, in, table(128, [&](size_t i) { return in[i] + 3; }));
}

TEST_CASE("the reads that compilers invent are no races" * a_compiler) {
    const Numbers in = numbers(128);
    check("patterns", "sum_for_the_first", one_block, in,
          table(128, [&](size_t i) { return i == 0 ? sum(in, 0, 128) : 0; }));
    check("patterns", "read_three_of_four", one_block, in,
          table(128, [&](size_t i) { return in[(i + 33) % 128] + 3; }));
}

TEST_CASE("in each arm of a branch, one lane counts for those that took it" * a_compiler) {
    const Numbers in = numbers(128);
    const int odd = sum(table(128, [&](size_t i) { return in[i] % 2; }), 0, 128);
    check("patterns", "count_by_leaders", one_block, in, {128 - odd, odd});
}

TEST_CASE("recursion, pointers to functions, virtual calls and the heap" * a_compiler) {
    const Numbers in = numbers(300);
    constexpr int fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13};
    check("patterns", "call_pointers", one_block, in,
          table(128, [&](size_t i) { return i % 2 == 0 ? fibonacci[in[i] % 8] : in[i] % 8 * 2; }));
    check("patterns", "call_virtuals", one_block, in,
          table(128, [&](size_t i) { return in[i] * (i % 3 == 0 ? in[i] : 1); }));
    check("patterns", "use_heap", cover(in.size(), 128), in, table(300, [&](size_t i) { return in[i ^ 1]; }));
}

// The child process of the next test.
TEST_CASE("print" * doctest::skip()) {
    for_each_trial(
        "patterns",
        [](Trial& trial) {
            std::puts("before");
            std::fflush(stdout);
            trial.run("print", one_block, numbers(10), 1);
        },
        1);
}

TEST_CASE("printf" * a_compiler) {
    std::string out = test::run({test::own_path(), "--no-skip", "--test-case=print"}).out;
    std::erase(out, '\r');
    CHECK_CONTAINS(out, "before\n");
    for (size_t at = 0; (at = out.find("before\n", at)) != std::string::npos; ++at)
        CHECK(out.substr(at, 39) == "before\nthread 3:  1.25 0x10000000000 z\n");
}
