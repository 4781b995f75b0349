// The cuLink functions. What they link is PTX, and so is their result.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/device/threads.hpp"
#include "emulator/driver/kernel/code_selection.hpp"
#include "emulator/driver/kernel/device_runtime.hpp"
#include "emulator/driver/kernel/jit.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

// Linked PTX is its inputs one after another. With machine code among them the result is that input alone, since no
// part of it can be run.
struct Link : ContextObject {
    using Handle = sys::LinkState;

    void add(sys::JitInputType type, const CodeImage& image, const JitOptions& own_options) {
        if (type == sys::jit_input_library && is_device_runtime(image.bytes)) {
            has_device_runtime = true;
            return;
        }
        require(type != sys::jit_input_library, sys::error_not_supported,
                "CU_JIT_INPUT_LIBRARY is not modelled, apart from libcudadevrt.a");
        require(type != sys::jit_input_object, sys::error_not_supported, "CU_JIT_INPUT_OBJECT is not modelled");
        require(type != sys::jit_input_nvvm, sys::error_not_supported, "CU_JIT_INPUT_NVVM is not modelled");
        require(type >= 0 && type < sys::jit_num_input_types, "unknown kind of input");
        if ((own_options.has_outputs() ? own_options : jit).compile(image, *context->device, sys::success)->program())
            (text += select_code(image, *context->device).ptx.value_or("")) += '\n';
        else
            binary = image.bytes;
    }

    std::string& complete() {
        if (std::exchange(has_device_runtime, false))
            text += device_runtime_for(text);
        std::string& linked = binary.empty() ? text : binary;
        // A GPU's linker refuses an undefined name among cubins. For PTX it leaves that to the loading of its cubin,
        // and here there is none.
        jit.compile({linked}, *context->device, sys::error_invalid_source);
        return linked;
    }

    JitOptions jit;
    std::string text, binary;
    bool has_device_runtime = false;
};

} // namespace

void model_linker(Model& cu) {
    cu.LinkCreate = cu.LinkCreate_v2 = [](unsigned count, sys::JitOption* options, void** values, sys::LinkState* out) {
        auto& result = required(out);
        const JitOptions jit(count, options, values);
        const auto link = create_in<Link>(current_context());
        link->jit = jit;
        result = handle(*link);
    };
    cu.LinkAddData = cu.LinkAddData_v2 = [](sys::LinkState link, sys::JitInputType type, void* data, std::size_t size,
                                            const char*, unsigned count, sys::JitOption* options, void** values) {
        get<Link>(link)->add(type, {std::string(&required(static_cast<const char*>(data)), size)},
                             JitOptions(count, options, values));
    };
    cu.LinkAddFile = cu.LinkAddFile_v2 = [](sys::LinkState link, sys::JitInputType type, const char* path,
                                            unsigned count, sys::JitOption* options, void** values) {
        get<Link>(link)->add(type, read_file(path), JitOptions(count, options, values));
    };
    cu.LinkComplete = [](sys::LinkState link, void** image, std::size_t* size) {
        std::string& linked = get<Link>(link)->complete();
        required(image) = linked.data();
        write_if_given(size, linked.size() + 1);
    };
    cu.LinkDestroy = [](sys::LinkState link) { destroy(*get<Link>(link)); };
}

} // namespace latecu::emulator
