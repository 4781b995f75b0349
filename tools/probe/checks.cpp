#include "checks.hpp"

#include <latecu/latecu.hpp>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace latecu::command {
namespace {

using Words = std::vector<std::uint32_t>;

/// Old enough for every driver and device that latecu supports. Going through PTX also tests the driver's compiler.
constexpr const char* mix_ptx = R"(
.version 6.0
.target sm_35
.address_size 64

.visible .entry latecu_probe_mix(.param .u64 words, .param .u32 count)
{
    .reg .pred %past_end;
    .reg .b32 %block, %width, %index, %count, %word;
    .reg .b64 %address;

    mov.u32 %block, %ctaid.x;
    mov.u32 %width, %ntid.x;
    mov.u32 %index, %tid.x;
    mad.lo.u32 %index, %block, %width, %index;
    ld.param.u32 %count, [count];
    setp.ge.u32 %past_end, %index, %count;
    @%past_end ret;

    ld.param.u64 %address, [words];
    cvta.to.global.u64 %address, %address;
    mad.wide.u32 %address, %index, 4, %address;
    ld.global.u32 %word, [%address];
    mad.lo.u32 %word, %word, 69069, %index;
    st.global.u32 [%address], %word;
    ret;
}
)";

/// What the kernel computes.
std::uint32_t mix(std::uint32_t word, std::size_t index) {
    return word * 69069 + static_cast<std::uint32_t>(index);
}

void expect_contents(const Stream& stream, const DeviceBuffer<std::uint32_t>& buffer, const Words& expected,
                     const std::string& after) {
    Words actual(expected.size());
    stream.copy(buffer, actual);
    stream.synchronize();
    const auto [wanted, found] = std::mismatch(expected.begin(), expected.end(), actual.begin());
    if (wanted != expected.end())
        throw std::runtime_error("After " + after + ", element " + std::to_string(wanted - expected.begin()) + " is " +
                                 std::to_string(*found) + " but should be " + std::to_string(*wanted) + '.');
}

} // namespace

void self_test(const DeviceInfo& device) {
    // Enough blocks to reach every multiprocessor, the last of them not full.
    constexpr std::uint32_t count = 262'147;

    // Not the primary context, which would stay: a machine may have many devices, all short of memory.
    const Context context = Context::create(Device(device));
    const Stream stream(context);
    Words words(count);
    std::generate(words.begin(), words.end(), [word = 1U]() mutable { return word = word * 1664525 + 1013904223; });
    DeviceBuffer<std::uint32_t> buffer(context, words.size());
    stream.copy(words, buffer);
    expect_contents(stream, buffer, words, "a copy to the device and back");

    const Module module(context, mix_ptx);
    stream.launch(module.kernel<std::uint32_t*, std::uint32_t>("latecu_probe_mix"), cover(count), buffer, count);
    for (std::size_t i = 0; i < words.size(); ++i)
        words[i] = mix(words[i], i);
    expect_contents(stream, buffer, words, "the kernel");
}

void load_module(const DeviceInfo& device, const std::string& path) {
    try {
        Module::from_file(Context::create(Device(device)), path);
    } catch (const Error& error) {
        // The report names the file already.
        const std::string message = error.what();
        throw std::runtime_error(message.starts_with(path + ": ") ? message.substr(path.size() + 2) : message);
    }
}

} // namespace latecu::command
