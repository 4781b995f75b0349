#include "loader/cpu/built_in_kernels.hpp"

#include "loader/core/kernel_registry.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>

#include <algorithm>

namespace latecu::detail {

BuiltInKernelsCheck::BuiltInKernelsCheck() {
    const RegisteredKernels registered;
    // An image that cannot be read runs nowhere, so it says nothing about the GPU.
    for (const latecu_kernel_image* image = registered.first(); image != nullptr; image = image->next)
        if (ImageInfo info = inspect_image(std::span(image->bytes, image->size)))
            images_.push_back(std::move(info));
}

std::vector<std::string> BuiltInKernelsCheck::shortfalls(const DeviceInfo& device) const {
    const ComputeCapability gpu = device.compute_capability;
    const int cuda_version = driver().version();
    const auto runs = [&](const ImageInfo& image) { return image.runs_on(gpu, cuda_version); };
    // A driver that does not tell the architecture gets the benefit of the doubt.
    if (empty() || gpu == ComputeCapability{} || std::any_of(images_.begin(), images_.end(), runs))
        return {};
    // An image that only needs a newer driver gives the more useful reason.
    const auto suits_gpu = [&](const ImageInfo& image) { return image.runs_on(gpu); };
    const auto nearest = std::find_if(images_.begin(), images_.end(), suits_gpu);
    const ImageInfo& example = nearest != images_.end() ? *nearest : images_.front();
    return {text("it can run none of the program's kernels ({}{})", images_.size() > 1 ? "for example, " : "",
                 example.why_not(gpu, cuda_version))};
}

} // namespace latecu::detail
