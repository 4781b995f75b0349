// The public view of a kernel image, on top of support/image.
#include <latecu/image_info.hpp>

#include "support/image/compatibility.hpp"

namespace latecu {

using namespace detail;

std::string to_string(Architecture architecture) {
    return architecture_text(architecture);
}

const char* name(CodeKind kind) noexcept {
    constexpr const char* names[] = {"ptx", "cubin", "tile_ir", "other"};
    return names[static_cast<int>(kind)];
}

ImageInfo inspect_image(Image image) {
    try {
        const std::vector<CodeObject> code = read_image(image.bytes());
        return {{code.begin(), code.end()}, describe_image(kind_of(image.bytes()), code), {}};
    } catch (const BadImage& fault) {
        return {.error = fault.what()};
    }
}

PtxVersion ImageInfo::ptx_version() const noexcept {
    PtxVersion oldest;
    for (const ImageEntry& entry : entries)
        if (entry.kind == CodeKind::ptx && (oldest == PtxVersion{} || entry.ptx_version < oldest))
            oldest = entry.ptx_version;
    return oldest;
}

int ImageInfo::oldest_cuda() const noexcept {
    int oldest = 0;
    for (const ImageEntry& entry : entries)
        if (entry.oldest_cuda != 0 && (oldest == 0 || entry.oldest_cuda < oldest))
            oldest = entry.oldest_cuda;
    return oldest;
}

bool ImageInfo::runs_on(ComputeCapability gpu, int cuda_version) const noexcept {
    return choose_code(entries, gpu, cuda_version).compatibility == Compatibility::runs;
}

std::string ImageInfo::why_not(ComputeCapability gpu, int cuda_version) const {
    if (!error.empty())
        return "the image cannot be read: " + error;
    const CodeChoice choice = choose_code(entries, gpu, cuda_version);
    if (choice.compatibility == Compatibility::wrong_gpu)
        return text("the image is {}; this GPU is {}", summary, architecture_text({gpu}));
    if (choice.compatibility == Compatibility::old_driver)
        return text("the image needs a driver for CUDA {} on this GPU, and this one is for CUDA {}",
                    version_text(choice.code->oldest_cuda), version_text(cuda_version));
    return {};
}

} // namespace latecu
