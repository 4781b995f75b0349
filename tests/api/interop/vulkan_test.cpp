// Sharing memory and semaphores with Vulkan.
#include "tests/api/suite.hpp"

#include <latecu/external_memory.hpp>
#include <latecu/external_semaphore.hpp>
#include <latecu/graph.hpp>
#include <latecu/sim.hpp>

#include <algorithm>

#ifndef _WIN32
#include <fcntl.h>
#endif

namespace {

/// Words that an import's error has, unless the simulator has turned it down before.
const char* on_a_gpu(const char* words) {
    return test::real_gpu.met() ? words : "needs a real GPU";
}

} // namespace

GPU_TEST("an import refuses what is wrong before it asks the driver") {
    CHECK_ERROR(on_a_gpu("OsHandle holds nothing"), ExternalMemory(gpu, OsHandle(), 64));
    CHECK_ERROR(on_a_gpu("OsHandle holds nothing"), BinarySemaphore(gpu, OsHandle()));
    CHECK_ERROR("external memory holds nothing", ExternalBuffer<int>(ExternalMemory()));
    CHECK_ERROR("semaphore holds nothing", BinarySemaphore().signal(stream));
    CHECK_ERROR("semaphore holds nothing", TimelineSemaphore().wait(stream, 1));

    int never_used = 0;
    const auto memory = ExternalMemoryRef::from_native(gpu, reinterpret_cast<sys::ExternalMemory>(&never_used), 64);
    CHECK_ERROR("reach outside the 64", ExternalBuffer<int>(memory, 4, 16));
    CHECK_ERROR("alignment", ExternalBuffer<int>(memory, 2, 1));
    CHECK(ExternalBuffer<int>(memory, 0, 0).empty());
    CHECK_ERROR("reach outside the 64", ExternalArray<int>(memory, {texel_format<int>, {4, 4}}, {.offset = 4}));
    CHECK_ERROR("at least one texel", ExternalArray<int>(memory, {texel_format<int>, {0, 4}}));
    CHECK_ERROR("from 1 to 3 levels", ExternalMipmappedArray<int>(memory, {texel_format<int>, {4, 4}}, 4));

    const Context other = Context::create();
    const auto native = reinterpret_cast<sys::ExternalSemaphore>(&never_used);
    CHECK_ERROR("different contexts", BinarySemaphoreRef::from_native(other, native).wait(stream));
    CHECK_ERROR("different contexts", TimelineSemaphoreRef::from_native(other, native).signal(stream, 1));
}

GPU_TEST("the simulator claims no feature that it does not model" * test::simulator) {
    for (const Feature feature :
         {Feature::ipc, Feature::shareable_virtual_memory, Feature::green_contexts, Feature::external_memory,
          Feature::external_semaphores, Feature::timeline_semaphores}) {
        CAPTURE(std::string(name(feature)));
        CHECK_FALSE(gpu.device().supports(feature));
    }
}

GPU_TEST("a device without timeline semaphores is named as the reason" * test::simulator) {
    CHECK_FALSE(gpu.device().supports(Feature::timeline_semaphores));
    CHECK_ERROR("timeline_semaphores needs a device", TimelineSemaphore(gpu, OsHandle()));
}

#ifndef _WIN32

GPU_TEST("a failed import closes its file descriptor") {
    int descriptor = -1;
    const auto not_from_vulkan = [&] {
        OsHandle handle;
        descriptor = *handle.put() = open("/dev/null", O_RDONLY);
        return handle;
    };
    CHECK_ERROR(on_a_gpu("deviceUUID"), ExternalMemory(gpu, not_from_vulkan(), 4096));
    CHECK(fcntl(descriptor, F_GETFD) == -1);
    CHECK_ERROR(on_a_gpu("cannot be zero"), ExternalMemory(gpu, not_from_vulkan(), 0));
    CHECK(fcntl(descriptor, F_GETFD) == -1);
    CHECK_ERROR(on_a_gpu("a binary semaphore"), BinarySemaphore(gpu, not_from_vulkan()));
    CHECK(fcntl(descriptor, F_GETFD) == -1);
}

#endif

#if defined(_WIN32) || !__has_include(<vulkan/vulkan_core.h>)

TEST_CASE("Vulkan's buffers, images and semaphores are imported" * test::real_gpu *
          (test::Needs{"a build for Linux, with Vulkan's headers", [] { return false; }})) {
    FAIL("this build has no such test");
}

#else

#include "tests/api/interop/vulkan.hpp"

#include <filesystem>

namespace {

bool vulkan_has_the_gpu() {
    static const bool found = !sim::active() && test::VulkanInstance().physical != nullptr;
    return found;
}

const test::Needs vulkan_driver{"Vulkan on that GPU", vulkan_has_the_gpu};

struct Both : test::Gpu, test::Vulkan {
    void copy_buffer(Point wait, VkBuffer from, VkBuffer to, std::size_t count, Point signal) {
        const VkBufferCopy all{0, 0, count * sizeof(int)};
        submit(wait, signal, [&](VkCommandBuffer commands) { VK(CmdCopyBuffer)(commands, from, to, 1, &all); });
    }

    void upload(VkImage image, std::uint32_t level, VkExtent3D extent, const std::vector<int>& texels) {
        std::copy(texels.begin(), texels.end(), staged.begin());
        const VkBufferImageCopy all = whole(level, extent);
        submit({}, {}, [&](VkCommandBuffer commands) {
            VK(CmdCopyBufferToImage)(commands, staging, image, VK_IMAGE_LAYOUT_GENERAL, 1, &all);
        });
        finish();
    }

    std::vector<int> read_back(VkImage image, std::uint32_t level, VkExtent3D extent) {
        const VkBufferImageCopy all = whole(level, extent);
        submit({}, {}, [&](VkCommandBuffer commands) {
            VK(CmdCopyImageToBuffer)(commands, image, VK_IMAGE_LAYOUT_GENERAL, staging, 1, &all);
        });
        return staged_values(std::size_t{extent.width} * extent.height);
    }

    std::vector<int> staged_values(std::size_t count) const {
        finish();
        return {staged.data(), staged.data() + count};
    }

    static VkBufferImageCopy whole(std::uint32_t level, VkExtent3D extent) {
        return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1}, .imageExtent = extent};
    }

    test::ScaleKernel scale = test::scale_kernel(gpu);
};

} // namespace

TEST_CASE_FIXTURE(Both,
                  "Vulkan and a kernel take turns on a buffer by binary semaphores" * test::real_gpu * vulkan_driver) {
    constexpr std::size_t offset = 4096;
    const auto [theirs, allocation] = shared_buffer(4 * sizeof(int), offset);
    ExternalMemory memory(gpu, handle_of(allocation), allocation.bytes);
    const ExternalBuffer<int> values(memory, offset, 4);
    const ExternalBuffer<int> everything(memory);
    memory.reset();
    VkSemaphore written = shared_semaphore(VK_SEMAPHORE_TYPE_BINARY);
    VkSemaphore scaled = shared_semaphore(VK_SEMAPHORE_TYPE_BINARY);
    const BinarySemaphore our_written(gpu, handle_of(written));
    const BinarySemaphore our_scaled(gpu, handle_of(scaled));

    for (const int factor : {2, 10}) {
        std::iota(staged.begin(), staged.end(), 1);
        copy_buffer({}, staging, theirs, 4, {written});
        our_written.wait(stream);
        test::delay(stream);
        stream.launch(scale, cover(4), values, values, factor, values.size());
        our_scaled.signal(stream);
        copy_buffer({scaled}, theirs, staging, 4, {});
        CHECK(staged_values(4) == std::vector{factor, 2 * factor, 3 * factor, 4 * factor});
    }
    CHECK(test::download(everything.subspan(offset / sizeof(int), 4)) == std::vector{10, 20, 30, 40});
}

TEST_CASE_FIXTURE(Both, "a timeline semaphore orders both sides by its values" * test::real_gpu * vulkan_driver *
                            test::supported<Feature::timeline_semaphores>) {
    constexpr std::uint64_t start = std::uint64_t{1} << 32;
    const auto [theirs, allocation] = shared_buffer(2 * sizeof(int), 0);
    const ExternalBuffer<int> values(ExternalMemory(gpu, handle_of(allocation), allocation.bytes), 0, 2);
    VkSemaphore counter = shared_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    TimelineSemaphore ours(gpu, handle_of(counter));

    std::iota(staged.begin(), staged.end(), 1);
    ours.wait(stream, start);
    submit({}, {counter, start - 1}, [](VkCommandBuffer) {});
    finish();
    CHECK_FALSE(stream.query());
    copy_buffer({}, staging, theirs, 2, {counter, start});
    copy_buffer({counter, start + 1}, theirs, staging, 2, {});
    test::delay(stream);
    stream.launch(scale, cover(2), values, values, 3, values.size());
    ours.signal(stream, start + 1);
    CHECK(staged_values(2) == std::vector{3, 6});

    std::uint64_t expected = start + 2;
    test::delay(stream);
    SUBCASE("and waits for its signals before it dies") {
        ours.signal(stream, expected);
        ours.reset();
    }
    SUBCASE("and lives on in a graph") {
        const ExecutableGraph graph(Graph::capture(stream, [&] { ours.signal(stream, ++expected); }));
        ours.reset();
        stream.launch(graph);
        stream.synchronize();
    }
    std::uint64_t reached = 0;
    REQUIRE_VK(VK(GetSemaphoreCounterValue)(device, counter, &reached));
    CHECK(reached == expected);
}

TEST_CASE_FIXTURE(Both, "imports leave no file descriptor open" * test::real_gpu * vulkan_driver) {
    const Memory allocation = shared_buffer(4096, 0).second;
    VkSemaphore semaphore = shared_semaphore(VK_SEMAPHORE_TYPE_BINARY);
    const auto open_after_importing = [&] {
        ExternalMemory(gpu, handle_of(allocation), allocation.bytes).reset();
        BinarySemaphore(gpu, handle_of(semaphore)).reset();
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const auto first = open_after_importing(); // The driver may open some of its own on first use.
    CHECK(open_after_importing() == first);
}

TEST_CASE_FIXTURE(Both, "a Vulkan image is an array" * test::real_gpu * vulkan_driver) {
    constexpr VkExtent3D extent{200, 150, 1};
    for (const bool attachment : {false, true}) {
        CAPTURE(attachment);
        const auto [image, allocation] = shared_image(extent, 1, attachment ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : 0);
        const ExternalArray<int> array(
            ExternalMemory(gpu, handle_of(allocation), allocation.bytes, {.dedicated = true}),
            {texel_format<int>, {extent.width, extent.height}, {.surface = true}}, {.color_attachment = attachment});
        std::vector<int> texels = test::iota(array.size());
        upload(image, 0, extent, texels);
        CHECK((test::download(array) == texels));

        fill(array.subview({30, 40}, {100, 7}), -1);
        fill(HostView2D<int>(texels, array.extent()).subview({30, 40}, {100, 7}), -1);
        CHECK((read_back(image, 0, extent) == texels));
    }
}

TEST_CASE_FIXTURE(Both, "a Vulkan image's levels are a mipmapped array's" * test::real_gpu * vulkan_driver) {
    const auto [image, allocation] = shared_image({128, 64, 1}, 3);
    const ExternalMemory memory(gpu, handle_of(allocation), allocation.bytes, {.dedicated = true});
    const ExternalMipmappedArray<int> mipmap(memory, {texel_format<int>, {128, 64}}, 3);
    upload(image, 1, {64, 32, 1}, test::iota(64 * 32));
    CHECK((test::download(mipmap.level(1)) == test::iota(64 * 32)));
    copy(test::iota(32 * 16, 5), mipmap.level(2));
    CHECK((read_back(image, 2, {32, 16, 1}) == test::iota(32 * 16, 5)));
}

#endif
