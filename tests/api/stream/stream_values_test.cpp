// Writing and awaiting words of memory on a stream.
#include "tests/api/suite.hpp"

#include <latecu/stream_values.hpp>

#include <atomic>

using test::download;

namespace {

const auto& needs_values = test::supported<Feature::stream_memory_operations>;

/// Checks that a wait holds a stream up while the word is `before`, and lets it go when the host writes `after`.
template <class Word>
void check_wait(const test::Gpu& fixture, Until until, Word value, Word before, Word after) {
    const PinnedBuffer<Word> word(fixture.gpu, 1, {.mapped = true});
    word[0] = before;
    wait_value(fixture.stream, word.on_device(), value, until);
    for (int poll = 0; poll < 100; ++poll)
        REQUIRE_FALSE(fixture.stream.query());
    std::atomic_ref(word[0]).store(after);
    fixture.stream.synchronize();
}

} // namespace

GPU_TEST("a stream writes 32- and 64-bit values" * needs_values) {
    const DeviceBuffer<std::uint32_t> narrow(gpu, {0, 0, 0});
    const DeviceBuffer<std::uint64_t> wide(gpu, {0, 0});
    write_value(stream, narrow.subspan(1, 1), 0xdeadbeef);
    write_value(stream, wide.first(1), 0x0123456789abcdef);
    stream.synchronize();
    CHECK(download(narrow) == std::vector<std::uint32_t>{0, 0xdeadbeef, 0});
    CHECK(download(wide) == std::vector<std::uint64_t>{0x0123456789abcdef, 0});
    CHECK_ERROR("a view of one element, not of 3", write_value(stream, narrow, 1));
    CHECK_ERROR("make the buffer on a context", write_value(stream, DeviceBuffer<std::uint32_t>(stream, 1), 1));
}

GPU_TEST("a stream waits for a value in each of the four ways" * needs_values) {
    check_wait<std::uint32_t>(*this, Until::at_least, 5, 4, 6);
    check_wait<std::uint32_t>(*this, Until::equal, 5, 6, 5);
    check_wait<std::uint32_t>(*this, Until::any_bit_set, 0b110, 0b001, 0b100);
    check_wait<std::uint32_t>(*this, Until::any_bit_clear, 1, ~1U, ~3U);
    check_wait<std::uint64_t>(*this, Until::equal, 1ULL << 40, 0, 1ULL << 40);
}

GPU_TEST("a batch runs in order, however long it is" * needs_values) {
    const DeviceBuffer<std::uint32_t> words(gpu, 600);
    const DeviceBuffer<std::uint64_t> wide(gpu, {0});
    stream.fill(words, 0);
    ValueBatch batch;
    batch.submit(stream);
    for (std::uint32_t index = 0; index < 600; ++index)
        batch.write(words.subspan(index, 1), index + 1);
    batch.wait(words.subspan(599), 600, Until::equal).write(wide, 1ULL << 33).wait(wide, 1ULL << 33);
    batch.submit(stream);
    stream.synchronize();
    CHECK(download(words) == test::iota<std::uint32_t>(600, 1));
    CHECK(download(wide)[0] == 1ULL << 33);
}
