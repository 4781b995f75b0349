#include "support/image/compatibility.hpp"

#include <algorithm>
#include <tuple>

namespace latecu::detail {
namespace {

template <class Entry>
CodeChoice choose_among(std::span<const Entry> entries, ComputeCapability gpu, int cuda_version) {
    const auto rank = [&](const ImageEntry& code) {
        return std::tuple(-std::max(code.oldest_cuda, cuda_version), code.kind == CodeKind::cubin,
                          code.kind == CodeKind::ptx, code.architecture.compute_capability,
                          code.architecture.suffix != '\0');
    };
    const ImageEntry* best = nullptr;
    for (const ImageEntry& code : entries)
        if (targets_gpu(code, gpu) && (best == nullptr || rank(code) > rank(*best)))
            best = &code;
    if (best == nullptr)
        return {};
    return {best->oldest_cuda <= cuda_version ? Compatibility::runs : Compatibility::old_driver, best};
}

std::string describe_ptx(const ImageEntry& ptx) {
    const bool has_target = ptx.architecture != Architecture{};
    return text("PTX {}.{} for {}", ptx.ptx_version.major, ptx.ptx_version.minor,
                has_target ? architecture_text(ptx.architecture) : "an unknown target");
}

/// "a, b and c".
std::string list_text(const std::vector<std::string>& items) {
    std::string list;
    for (std::size_t index = 0; index < items.size(); ++index)
        list += text("{}{}", index == 0 ? "" : index + 1 == items.size() ? " and " : ", ", items[index]);
    return list;
}

std::string describe_fatbin(std::span<const CodeObject> entries) {
    std::vector<std::string> cubins, ptx;
    std::size_t others = 0;
    for (const CodeObject& code : entries) {
        if (code.kind == CodeKind::cubin)
            cubins.push_back(architecture_text(code.architecture));
        else if (code.kind == CodeKind::ptx)
            ptx.push_back(describe_ptx(code));
        else
            ++others;
    }
    return text("a fatbin that holds {}, {}and {}", cubins.empty() ? "no machine code" : list_text(cubins),
                others != 0 ? text("{} piece(s) of other code, ", others) : "",
                ptx.empty() ? "no PTX" : list_text(ptx));
}

} // namespace

bool targets_gpu(const ImageEntry& code, ComputeCapability gpu) noexcept {
    const ComputeCapability target = code.architecture.compute_capability;
    if (target == ComputeCapability{})
        return true;
    if (code.architecture.suffix == 'a')
        return gpu == target;
    const bool stays_in_family = code.kind == CodeKind::cubin || code.architecture.suffix == 'f';
    return gpu >= target && (!stays_in_family || gpu.major == target.major);
}

CodeChoice choose_code(std::span<const CodeObject> entries, ComputeCapability gpu, int cuda_version) noexcept {
    return choose_among(entries, gpu, cuda_version);
}

CodeChoice choose_code(std::span<const ImageEntry> entries, ComputeCapability gpu, int cuda_version) noexcept {
    return choose_among(entries, gpu, cuda_version);
}

std::string describe_image(ImageKind kind, std::span<const CodeObject> entries) {
    if (kind == ImageKind::fatbin)
        return describe_fatbin(entries);
    if (kind == ImageKind::tile_ir)
        return "Tile IR";
    const CodeObject& code = entries.front();
    return kind == ImageKind::ptx ? describe_ptx(code) : "a cubin for " + architecture_text(code.architecture);
}

} // namespace latecu::detail
