// Parses an image's PTX, and works out each kernel's signature.
#include "emulator/driver/kernel/compiled_image.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/ptx/syntax/parse.hpp"
#include "emulator/ptx/syntax/queries.hpp"
#include "support/text.hpp"

#include <climits>

namespace latecu::emulator {
namespace {

int newest_ptx() {
    return driver_version() < 12000 ? 74 : driver_version() < 13020 ? 80 : 92;
}

ptx::Dimensions dimensions(const ptx::Tuning::Size& size) {
    return {size[0], size[1], size[2]};
}

std::vector<KernelParameter> parameters_of(const ptx::Module& module, const ptx::Function& kernel, int architecture) {
    const std::size_t first_address = architecture < 90 ? 0x160 : architecture < 100 ? 0x210 : 0x380;
    std::vector<KernelParameter> parameters;
    std::size_t address = first_address;
    for (const ptx::Index index : kernel.parameters) {
        const ptx::Variable& parameter = module.variables[index];
        address = round_up(address, parameter.alignment);
        parameters.push_back({parameter.offset, parameter.size, address - first_address});
        address += parameter.size;
    }
    return parameters;
}

Signature signature_of(const ptx::Module& module, ptx::Index index, int architecture) {
    const ptx::Function& kernel = module.functions[index];
    const ptx::Reach reach = ptx::reach_of(module, index);
    Signature signature{.parameters = parameters_of(module, kernel, architecture),
                        .shared_bytes = ptx::bytes_in(module, reach, ptx::Space::shared),
                        .local_bytes = ptx::bytes_in(module, reach, ptx::Space::local),
                        .required_cluster = dimensions(kernel.tuning.required_cluster),
                        .needs_cluster = kernel.tuning.needs_cluster,
                        .function = index};
    if (const std::uint64_t most = dimensions(kernel.tuning.max_threads).count())
        signature.max_threads = most;
    if (kernel.tuning.max_cluster_rank != 0)
        signature.max_cluster_blocks = kernel.tuning.max_cluster_rank;
    if (const ptx::Dimensions block = dimensions(kernel.tuning.required_threads); block.count() > 0)
        signature.required_block = block;
    for (const ptx::Index variable : reach.variables)
        if (const ptx::Space space = module.variables[variable].space;
            space == ptx::Space::global || space == ptx::Space::constant)
            signature.variables.push_back(variable);
    signature.uses_references =
        std::any_of(signature.variables.begin(), signature.variables.end(),
                    [&](ptx::Index each) { return ptx::is_opaque(module.variables[each].type); });
    return signature;
}

} // namespace

CompiledImage::CompiledImage(const CodeImage& image, const Device& gpu) : architecture_(gpu.architecture()) {
    SelectedCode selected = select_code(image, gpu);
    why_no_program_ = std::move(selected.why_no_ptx);
    kernel_names_ = std::move(selected.kernels);
    if (!selected.ptx)
        return;
    try {
        parse(*selected.ptx, selected.has_machine_code ? INT_MAX : newest_ptx());
    } catch (const ptx::ParseError& error) {
        if (!selected.has_machine_code)
            refuse(error.cause == ptx::ParseError::Cause::version_too_new ? sys::error_unsupported_ptx_version
                                                                          : sys::error_invalid_ptx,
                   error.what());
        why_no_program_ = detail::text("the image's PTX cannot be read: {}", error.what());
    }
}

void CompiledImage::parse(std::string_view text, int newest_version) {
    program_ = std::make_unique<const ptx::Program>(ptx::parse(text, {.newest_version = newest_version}));
    const auto& functions = program_->module().functions;
    // Where linked modules each have a kernel of one name, the name leads to the one that they share.
    for (ptx::Index index = 0; index < functions.size(); ++index)
        if (const ptx::Function& each = functions[index]; each.is_kernel && each.linkage == ptx::Linkage::internal)
            kernels_.emplace(each.name, index);
        else if (each.is_kernel && each.linkage != ptx::Linkage::external)
            kernels_[each.name] = index;
    auto& names = kernel_names_.emplace();
    for (const auto& [name, index] : kernels_)
        names.emplace_back(name);
}

const ptx::Program& CompiledImage::require_program() const {
    if (!program_)
        refuse(sys::error_not_supported, why_no_program_);
    return *program_;
}

const std::vector<std::string>& CompiledImage::kernel_names() const {
    if (!kernel_names_)
        refuse(sys::error_not_supported, why_no_program_);
    return *kernel_names_;
}

const Signature& CompiledImage::signature(const std::string& kernel) {
    if (const auto found = kernels_.find(kernel); found != kernels_.end()) {
        if (!signatures_.contains(found->second))
            signatures_.emplace(found->second, signature_of(program_->module(), found->second, architecture_));
        return signatures_.at(found->second);
    }
    if (const Signature* given = program_ ? nullptr : personality().stand_in_signature(kernel))
        return *given;
    if (const auto& names = kernel_names(); std::find(names.begin(), names.end(), kernel) == names.end())
        refuse(sys::error_not_found, detail::text("the image has no kernel \"{}\"", kernel));
    refuse(sys::error_not_supported, why_no_program_);
}

} // namespace latecu::emulator
