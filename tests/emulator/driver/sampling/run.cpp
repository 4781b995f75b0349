// Runs a case through the driver's table, since the wrappers would refuse the odd ones.
#include "cases.hpp"

#include <latecu/driver.hpp>

#include <fmt/format.h>

#include <functional>
#include <map>
#include <stdexcept>

namespace sampling {
namespace {

const latecu::Driver& cu() {
    return latecu::driver();
}

void check(sys::Result result, const char* doing) {
    if (result != sys::success)
        throw std::runtime_error(fmt::format("error {} while {}", static_cast<int>(result), doing));
}

/// Destroys what a case has made, newest first.
class Cleanup {
public:
    Cleanup() = default;
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup() {
        for (; !steps_.empty(); steps_.pop_back())
            steps_.back()();
    }

    template <class Destroy, class Handle>
    void add(Destroy destroy, Handle handle) {
        steps_.emplace_back([=] { destroy(handle); });
    }

private:
    std::vector<std::function<void()>> steps_;
};

sys::Function kernel_for(const Instruction& instruction) {
    static std::map<std::string, sys::Function> kernels;
    sys::Function& kernel = kernels[spelling(instruction) + (instruction.has_offset ? " with an offset" : "")];
    if (!kernel) {
        sys::Module module = nullptr;
        check(cu().ModuleLoadData(&module, kernel_text(instruction).c_str()), "loading the kernel");
        check(cu().ModuleGetFunction(&kernel, module, "run"), "finding the kernel");
    }
    return kernel;
}

sys::Deviceptr allocate(std::size_t bytes, Cleanup& cleanup) {
    sys::Deviceptr address = 0;
    check(cu().MemAlloc_v2(&address, bytes), "allocating");
    cleanup.add(cu().MemFree_v2, address);
    return address;
}

/// A copy of a whole level, which lacks only its two ends.
sys::Memcpy3d whole_level(const Case& subject, std::size_t level) {
    const auto [width, height, depth] = extent(subject.shape, level);
    const std::size_t row = width * texel_bytes(subject.shape);
    return {.srcPitch = row,
            .srcHeight = height,
            .dstPitch = row,
            .dstHeight = height,
            .WidthInBytes = row,
            .Height = height,
            .Depth = depth};
}

void upload(const Case& subject, std::size_t level, sys::Array array) {
    sys::Memcpy3d copy = whole_level(subject, level);
    copy.srcMemoryType = sys::memorytype_host;
    copy.srcHost = subject.levels[level].data();
    copy.dstMemoryType = sys::memorytype_array;
    copy.dstArray = array;
    check(cu().Memcpy3D_v2(&copy), "filling an array");
}

std::vector<std::uint32_t> download(const Case& subject, sys::Array array) {
    std::vector<std::uint32_t> words((subject.levels.front().size() + 3) / 4);
    sys::Memcpy3d copy = whole_level(subject, 0);
    copy.srcMemoryType = sys::memorytype_array;
    copy.srcArray = array;
    copy.dstMemoryType = sys::memorytype_host;
    copy.dstHost = words.data();
    check(cu().Memcpy3D_v2(&copy), "reading an array");
    return words;
}

sys::ResourceDesc make_resource(const Case& subject, Cleanup& cleanup) {
    const sys::Array3dDescriptor& shape = subject.shape;
    sys::ResourceDesc resource{.resType = subject.resource};
    if (subject.resource == sys::resource_type_array) {
        check(cu().Array3DCreate_v2(&resource.res.array.hArray, &shape), "making an array");
        cleanup.add(cu().ArrayDestroy, resource.res.array.hArray);
        upload(subject, 0, resource.res.array.hArray);
    } else if (subject.resource == sys::resource_type_mipmapped_array) {
        sys::MipmappedArray whole = nullptr;
        check(cu().MipmappedArrayCreate(&whole, &shape, static_cast<unsigned>(subject.levels.size())), "making levels");
        cleanup.add(cu().MipmappedArrayDestroy, whole);
        for (unsigned level = 0; level < subject.levels.size(); ++level) {
            sys::Array array = nullptr;
            check(cu().MipmappedArrayGetLevel(&array, whole, level), "finding a level");
            upload(subject, level, array);
        }
        resource.res.mipmap = {whole};
    } else {
        sys::Memcpy3d copy = whole_level(subject, 0);
        copy.srcMemoryType = sys::memorytype_host;
        copy.srcHost = subject.levels.front().data();
        copy.dstMemoryType = sys::memorytype_device;
        copy.dstPitch = (copy.WidthInBytes + 511) / 512 * 512;
        copy.dstDevice = allocate(copy.dstPitch * copy.Height, cleanup);
        check(cu().Memcpy3D_v2(&copy), "filling memory");
        if (subject.resource == sys::resource_type_linear)
            resource.res.linear = {copy.dstDevice, shape.Format, shape.NumChannels, copy.WidthInBytes};
        else
            resource.res.pitch2D = {copy.dstDevice, shape.Format, shape.NumChannels,
                                    shape.Width,    shape.Height, copy.dstPitch};
    }
    return resource;
}

} // namespace

std::vector<std::uint32_t> run(const Case& subject) {
    Cleanup cleanup;
    const sys::ResourceDesc resource = make_resource(subject, cleanup);
    const Operation operation = subject.instruction.operation;
    const bool is_surface = operation == Operation::load || operation == Operation::store;
    sys::TexObject image = 0;
    const sys::Result created = is_surface ? cu().SurfObjectCreate(&image, &resource)
                                           : cu().TexObjectCreate(&image, &resource, &subject.settings, nullptr);
    if (created != sys::success)
        return {static_cast<std::uint32_t>(created)};
    cleanup.add(is_surface ? cu().SurfObjectDestroy : cu().TexObjectDestroy, image);

    const std::size_t threads = subject.operands.size();
    std::vector<std::uint32_t> results(4 * threads);
    sys::Deviceptr in = allocate(threads * sizeof(Operands), cleanup), out = allocate(4 * results.size(), cleanup);
    check(cu().MemcpyHtoD_v2(in, subject.operands.data(), threads * sizeof(Operands)), "copying the operands");
    void* arguments[] = {&image, &in, &out};
    check(cu().LaunchKernel(kernel_for(subject.instruction), 1, 1, 1, static_cast<unsigned>(threads), 1, 1, 0, nullptr,
                            arguments, nullptr),
          "launching");
    check(cu().MemcpyDtoH_v2(results.data(), out, 4 * results.size()), "running the kernel");
    return operation == Operation::store ? download(subject, resource.res.array.hArray) : results;
}

} // namespace sampling
