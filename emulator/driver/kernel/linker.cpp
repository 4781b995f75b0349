#include "emulator/driver/core/model.hpp"
#include "emulator/driver/device/threads.hpp"
#include "emulator/driver/kernel/contents.hpp"
#include "emulator/driver/kernel/jit.hpp"

namespace latecu::emulator {
namespace {

// Linked PTX is its inputs one after another. With machine code among them the result is that input alone, since no
// part of it can be run.
struct Link : Resident {
    using Handle = sys::LinkState;

    void add(sys::JitInputType type, std::string_view image) {
        require(type == sys::jit_input_ptx || type == sys::jit_input_cubin || type == sys::jit_input_fatbinary,
                sys::error_not_supported, "only PTX, cubins and fatbins are modelled as inputs");
        if (jit.compile(image, *context->device, sys::success)->program())
            (text += contents_for(image, *context->device).ptx.value_or("")) += '\n';
        else
            binary = image;
    }

    Jit jit;
    std::string text, binary;
};

} // namespace

void model_linker(Model& cu) {
    cu.LinkCreate = cu.LinkCreate_v2 = [](unsigned count, sys::JitOption* options, void** values, sys::LinkState* out) {
        auto& result = need(out);
        const Jit jit(count, options, values);
        const auto link = create_in<Link>(current_context());
        link->jit = jit;
        result = handle(*link);
    };
    cu.LinkAddData = cu.LinkAddData_v2 = [](sys::LinkState link, sys::JitInputType type, void* data, std::size_t size,
                                            const char*, unsigned, sys::JitOption*, void**) {
        get<Link>(link)->add(type, {&need(static_cast<const char*>(data)), size});
    };
    cu.LinkAddFile = cu.LinkAddFile_v2 = [](sys::LinkState link, sys::JitInputType type, const char* path, unsigned,
                                            sys::JitOption*, void**) { get<Link>(link)->add(type, read_file(path)); };
    cu.LinkComplete = [](sys::LinkState which, void** image, std::size_t* size) {
        const auto link = get<Link>(which);
        std::string& linked = link->binary.empty() ? link->text : link->binary;
        // The driver does this for cubins. For PTX it leaves a name undefined in the cubin, which there is none of
        // here.
        link->jit.compile(linked, *link->context->device, sys::error_invalid_source);
        need(image) = linked.data();
        offer(size, linked.size() + 1);
    };
    cu.LinkDestroy = [](sys::LinkState link) { destroy(*get<Link>(link)); };
}

} // namespace latecu::emulator
