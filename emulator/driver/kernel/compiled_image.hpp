// An image of code as it is loaded for one architecture: its parsed PTX, and the signature of each kernel.
#pragma once

#include "emulator/driver/kernel/code_selection.hpp"
#include "emulator/ptx/host/launch.hpp"
#include "emulator/ptx/program.hpp"

#include <optional>
#include <string_view>

namespace latecu::emulator {

struct KernelParameter {
    std::size_t offset, size;
    /// The offset that the driver API reports and expects. A GPU aligns parameters by their address in constant memory,
    /// where they start at a multiple of 16 only, so this differs from `offset` if one needs more alignment than that.
    std::size_t given_offset = offset;
};

/// What a kernel takes and needs.
struct Signature {
    std::size_t parameter_bytes() const {
        return parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
    }
    /// The size of a block of arguments as a program lays it out.
    std::size_t given_bytes() const {
        return parameters.empty() ? 0 : parameters.back().given_offset + parameters.back().size;
    }

    std::vector<KernelParameter> parameters;
    std::size_t shared_bytes = 0, local_bytes = 0;
    std::size_t max_threads = SIZE_MAX, max_cluster_blocks = SIZE_MAX;
    std::optional<ptx::Dimensions> required_block;
    ptx::Dimensions required_cluster{0, 0, 0}; ///< Zeros if any will do.
    bool needs_cluster = false;
    bool uses_references = false;        ///< To textures or surfaces.
    ptx::Index function = ptx::no_index; ///< In the PTX, if there is any.
    std::vector<ptx::Index> variables;   ///< Those that it can reach in global and constant memory, and references.
};

class CompiledImage {
public:
    /// Refuses an image that the device could not load. A refusal's text is the compiler's log.
    CompiledImage(const CodeImage& image, const Device& gpu);

    /// Null if the device would run machine code, and there is no PTX for it.
    const ptx::Program* program() const { return program_.get(); }
    /// Refuses if there is none, and says how to add it.
    const ptx::Program& require_program() const;

    const std::vector<std::string>& kernel_names() const;
    /// Refuses a kernel that is not there, or that nothing can run.
    const Signature& signature(const std::string& kernel);

private:
    void parse(std::string_view text, int newest_version);

    int architecture_;
    std::unique_ptr<const ptx::Program> program_;
    std::string why_no_program_;
    std::optional<std::vector<std::string>> kernel_names_; ///< Nothing if they cannot be read.
    std::map<std::string_view, ptx::Index> kernels_;
    std::map<ptx::Index, Signature> signatures_; ///< Those that have been asked for.
};

} // namespace latecu::emulator
