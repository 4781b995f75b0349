// Just enough Vulkan to be the other side of an import. Its loader is opened late, so the suite starts without one.
#pragma once

#include "tests/api/suite.hpp"

#include <latecu/late_library.hpp>
#include <latecu/os_handle.hpp>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstring>
#include <functional>
#include <span>

/// A Vulkan function, found through `instance`.
#define VK(name) reinterpret_cast<PFN_vk##name>(test::vulkan_function(instance, "vk" #name))
#define REQUIRE_VK(...) REQUIRE((__VA_ARGS__) == VK_SUCCESS)

namespace test {

inline const LateLibrary& vulkan_loader() {
    static const LateLibrary loader({.file_names = {"libvulkan.so.1"}, .required = {"vkGetInstanceProcAddr"}});
    return loader;
}

inline PFN_vkVoidFunction vulkan_function(VkInstance instance, const char* name) {
    return vulkan_loader().find<PFN_vkVoidFunction(VkInstance, const char*)>("vkGetInstanceProcAddr")(instance, name);
}

/// Runs clean-up in the reverse of the order in which it was given.
class Undo {
public:
    Undo() = default;
    Undo(const Undo&) = delete;
    Undo& operator=(const Undo&) = delete;
    ~Undo() {
        for (; !steps_.empty(); steps_.pop_back())
            steps_.back()();
    }

    void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

private:
    std::vector<std::function<void()>> steps_;
};

/// An instance, and its physical device that is CUDA's first; null if there is none.
class VulkanInstance {
public:
    VulkanInstance() {
        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .apiVersion = VK_API_VERSION_1_2};
        const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
        if (!vulkan_loader() || VK(CreateInstance)(&info, nullptr, &instance) != VK_SUCCESS)
            return;
        undo_.add([this] { VK(DestroyInstance)(instance, nullptr); });
        std::array<VkPhysicalDevice, 64> all{};
        std::uint32_t count = all.size();
        if (VK(EnumeratePhysicalDevices)(instance, &count, all.data()) < VK_SUCCESS)
            return;
        for (VkPhysicalDevice candidate : std::span(all).first(count)) {
            VkPhysicalDeviceIDProperties id{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
            VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                                   .pNext = &id};
            VK(GetPhysicalDeviceProperties2)(candidate, &properties);
            if (std::memcmp(id.deviceUUID, Device().uuid().bytes.data(), VK_UUID_SIZE) == 0)
                physical = candidate;
        }
    }

    VkInstance instance = nullptr;
    VkPhysicalDevice physical = nullptr;

private:
    Undo undo_;
};

/// A device with one queue, and a staging buffer that the host can reach. All that it makes dies with it.
class Vulkan : public VulkanInstance {
public:
    struct Memory {
        VkDeviceMemory handle{};
        std::size_t bytes = 0;
    };

    /// A semaphore, with the value that matters if it is a timeline.
    struct Point {
        VkSemaphore semaphore{};
        std::uint64_t value = 0;
    };

    Vulkan() {
        make_device();
        constexpr std::size_t count = 1 << 16;
        staging = make_buffer(count * sizeof(int), nullptr);
        VkMemoryRequirements needs{};
        VK(GetBufferMemoryRequirements)(device, staging, &needs);
        const Memory memory =
            allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, nullptr);
        REQUIRE_VK(VK(BindBufferMemory)(device, staging, memory.handle, 0));
        void* address = nullptr;
        REQUIRE_VK(VK(MapMemory)(device, memory.handle, 0, VK_WHOLE_SIZE, 0, &address));
        staged = {static_cast<int*>(address), count};
    }

    ~Vulkan() { VK(DeviceWaitIdle)(device); }

    /// A buffer that starts `offset` bytes into exportable memory.
    std::pair<VkBuffer, Memory> shared_buffer(std::size_t bytes, std::size_t offset) {
        const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                        .handleTypes = memory_handle};
        VkBuffer buffer = make_buffer(bytes, &external);
        VkMemoryRequirements needs{};
        VK(GetBufferMemoryRequirements)(device, buffer, &needs);
        needs.size += offset;
        const Memory memory = allocate_shared(needs, nullptr);
        REQUIRE_VK(VK(BindBufferMemory)(device, buffer, memory.handle, offset));
        return {buffer, memory};
    }

    /// A 2D image of ints in the general layout, in exportable memory of its own.
    std::pair<VkImage, Memory> shared_image(VkExtent3D extent, std::uint32_t levels, VkImageUsageFlags usage = 0) {
        const VkExternalMemoryImageCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                       .handleTypes = memory_handle};
        const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .pNext = &external,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = VK_FORMAT_R32_SINT,
                                     .extent = extent,
                                     .mipLevels = levels,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .tiling = VK_IMAGE_TILING_OPTIMAL,
                                     .usage =
                                         usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        VkImage image = make(VK(CreateImage), VK(DestroyImage), info);
        VkMemoryRequirements needs{};
        VK(GetImageMemoryRequirements)(device, image, &needs);
        const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                      .image = image};
        const Memory memory = allocate_shared(needs, &dedicated);
        REQUIRE_VK(VK(BindImageMemory)(device, image, memory.handle, 0));

        const VkImageMemoryBarrier layout{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, 1}};
        submit({}, {}, [&](VkCommandBuffer commands) {
            VK(CmdPipelineBarrier)(commands, all_stages, all_stages, 0, 0, nullptr, 0, nullptr, 1, &layout);
        });
        finish();
        return {image, memory};
    }

    VkSemaphore shared_semaphore(VkSemaphoreType type) {
        const VkSemaphoreTypeCreateInfo kind{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                             .semaphoreType = type};
        const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &kind,
                                                   semaphore_handle};
        return make(VK(CreateSemaphore), VK(DestroySemaphore),
                    VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported});
    }

    OsHandle handle_of(Memory memory) const {
        const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory.handle,
                                        memory_handle};
        OsHandle handle;
        REQUIRE_VK(VK(GetMemoryFdKHR)(device, &info, handle.put()));
        return handle;
    }

    OsHandle handle_of(VkSemaphore semaphore) const {
        const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, semaphore,
                                           semaphore_handle};
        OsHandle handle;
        REQUIRE_VK(VK(GetSemaphoreFdKHR)(device, &info, handle.put()));
        return handle;
    }

    /// Gives the queue what `record` records, between a wait and a signal. Either may be empty.
    void submit(Point wait, Point signal, const std::function<void(VkCommandBuffer)>& record) {
        const VkCommandBufferAllocateInfo one{
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
        VkCommandBuffer commands = nullptr;
        REQUIRE_VK(VK(AllocateCommandBuffers)(device, &one, &commands));
        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        REQUIRE_VK(VK(BeginCommandBuffer)(commands, &begin));
        record(commands);
        const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
        const VkPipelineStageFlags readers = all_stages | VK_PIPELINE_STAGE_HOST_BIT;
        VK(CmdPipelineBarrier)(commands, all_stages, readers, 0, 1, &written, 0, nullptr, 0, nullptr);
        REQUIRE_VK(VK(EndCommandBuffer)(commands));

        const std::uint32_t waits = wait.semaphore != VkSemaphore{} ? 1 : 0;
        const std::uint32_t signals = signal.semaphore != VkSemaphore{} ? 1 : 0;
        const VkTimelineSemaphoreSubmitInfo values{
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &wait.value, signals, &signal.value};
        const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                &values,
                                waits,
                                &wait.semaphore,
                                &all_stages,
                                1,
                                &commands,
                                signals,
                                &signal.semaphore};
        REQUIRE_VK(VK(QueueSubmit)(queue_, 1, &info, {}));
    }

    void finish() const { REQUIRE_VK(VK(QueueWaitIdle)(queue_)); }

    VkDevice device = nullptr;
    VkBuffer staging{};
    std::span<int> staged;

private:
    static constexpr auto memory_handle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    static constexpr auto semaphore_handle = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    static constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

    template <class Info, class Handle, class Destroy>
    Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), Destroy destroy,
                const Info& info) {
        Handle handle{};
        REQUIRE_VK(create(device, &info, nullptr, &handle));
        undo_.add([=, this] { destroy(device, handle, nullptr); });
        return handle;
    }

    /// The first queue family of an NVIDIA GPU can do everything.
    void make_device() {
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
        const VkPhysicalDeviceTimelineSemaphoreFeatures timeline{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr, VK_TRUE};
        const std::array extensions{"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd"};
        const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .pNext = &timeline,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue,
                                      .enabledExtensionCount = extensions.size(),
                                      .ppEnabledExtensionNames = extensions.data()};
        REQUIRE_VK(VK(CreateDevice)(physical, &info, nullptr, &device));
        undo_.add([this] { VK(DestroyDevice)(device, nullptr); });
        VK(GetDeviceQueue)(device, 0, 0, &queue_);
        pool_ = make(VK(CreateCommandPool), VK(DestroyCommandPool),
                     VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
    }

    VkBuffer make_buffer(std::size_t bytes, const void* next) {
        const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .pNext = next,
                                      .size = bytes,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
        return make(VK(CreateBuffer), VK(DestroyBuffer), info);
    }

    Memory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted, const void* next) {
        VkPhysicalDeviceMemoryProperties kinds{};
        VK(GetPhysicalDeviceMemoryProperties)(physical, &kinds);
        std::uint32_t kind = 0;
        while (kind < kinds.memoryTypeCount &&
               ((needs.memoryTypeBits >> kind & 1) == 0 || (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted))
            ++kind;
        REQUIRE(kind < kinds.memoryTypeCount);
        const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, needs.size, kind};
        return {make(VK(AllocateMemory), VK(FreeMemory), info), needs.size};
    }

    Memory allocate_shared(const VkMemoryRequirements& needs, const void* next) {
        const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, next, memory_handle};
        return allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exported);
    }

    VkQueue queue_ = nullptr;
    VkCommandPool pool_{};
    Undo undo_;
};

} // namespace test
