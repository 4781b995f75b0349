// Loading code, the attributes of kernels, and the launch functions from before CUDA 4.
#include "question.hpp"

namespace differential {
namespace {

constexpr auto dynamic_shared = sys::func_attribute_max_dynamic_shared_size_bytes;
const std::string ptx_header = ".version 7.0\n.target sm_52\n.address_size 64\n";

void* as_value(std::size_t number) {
    return pointer(number);
}

/// Options that ask for both logs and the time, and what has become of them.
struct Logs {
    std::string state() const {
        const auto log = [](const char* text, void* size) {
            return std::string(text[0] == 'x' ? "untouched"
                               : text[0]      ? "text"
                                              : "empty") +
                   (size == as_value(room) ? "/untouched"
                    : size                 ? "/size"
                                           : "/0");
        };
        return Answer() << log(info, values[1]) << log(errors, values[3])
                        << (values[4] == as_value(SIZE_MAX) ? "untimed" : "timed");
    }

    void reset() {
        info[0] = errors[0] = 'x';
        values[1] = values[3] = as_value(room);
        values[4] = as_value(SIZE_MAX);
    }

    static constexpr unsigned count = 5, room = 1024;
    char info[room] = "x", errors[room] = "x";
    sys::JitOption options[count] = {sys::jit_info_log_buffer, sys::jit_info_log_buffer_size_bytes,
                                     sys::jit_error_log_buffer, sys::jit_error_log_buffer_size_bytes,
                                     sys::jit_wall_time};
    void* values[count] = {info, as_value(room), errors, as_value(room), as_value(SIZE_MAX)};
};

std::string module_logs(const std::string& ptx) {
    Logs logs;
    const sys::Result result = cu().ModuleLoadDataEx(unread, ptx.c_str(), Logs::count, logs.options, logs.values);
    return Answer() << result << logs.state();
}

std::string library_logs(const std::string& ptx) {
    Logs logs;
    sys::Library library = nullptr;
    const sys::Result result =
        cu().LibraryLoadData(&library, ptx.c_str(), logs.options, logs.values, Logs::count, nullptr, nullptr, 0);
    Answer answer;
    answer << result << logs.state();
    if (result != sys::success)
        return answer;
    logs.reset();
    return answer << "then" << cu().LibraryGetModule(unread, library) << logs.state() << cu().LibraryUnload(library);
}

std::string library_logs_without_context(Rig& rig, const std::string& ptx) {
    Logs logs;
    MUST(CtxSetCurrent(nullptr));
    sys::Library library = nullptr;
    Answer answer;
    answer << cu().LibraryLoadData(&library, ptx.c_str(), logs.options, logs.values, Logs::count, nullptr, nullptr, 0);
    MUST(CtxSetCurrent(rig.context));
    answer << logs.state();
    logs.reset();
    return answer << "then" << cu().LibraryGetModule(unread, library) << logs.state() << cu().LibraryUnload(library);
}

std::string link_logs(std::string ptx) {
    Logs logs;
    sys::LinkState link = nullptr;
    MUST(LinkCreate_v2(Logs::count, logs.options, logs.values, &link));
    const sys::Result result =
        cu().LinkAddData_v2(link, sys::jit_input_ptx, ptx.data(), ptx.size() + 1, "input", 0, nullptr, nullptr);
    Answer answer;
    answer << result << logs.state();
    if (result == sys::success)
        answer << "then" << cu().LinkComplete(link, unread, unread) << logs.state();
    return answer << cu().LinkDestroy(link);
}

int attribute(sys::Function function, sys::FunctionAttribute which) {
    return make(cu().FuncGetAttribute, which, function);
}

std::string function_over_kernel(Rig& rig) {
    const sys::Kernel kernel = make(cu().LibraryGetKernel, Rig::new_library(), "nothing");
    const sys::Function function = make(cu().KernelGetFunction, kernel);
    const auto kernel_as_function = reinterpret_cast<sys::Function>(kernel);
    const auto launch = [&](sys::Function which, unsigned shared_bytes) {
        return cu().LaunchKernel(which, 1, 1, 1, 1, 1, 1, shared_bytes, rig.stream, nullptr, nullptr);
    };
    return Answer() << cu().KernelSetAttribute(dynamic_shared, 50000, kernel, 0) << attribute(function, dynamic_shared)
                    << cu().FuncSetAttribute(function, dynamic_shared, 100000)
                    << make(cu().KernelGetAttribute, dynamic_shared, kernel, 0)
                    << cu().KernelSetAttribute(dynamic_shared, 60000, kernel, 0) << attribute(function, dynamic_shared)
                    << make(cu().KernelGetAttribute, dynamic_shared, kernel, 0) << launch(function, 90000)
                    << launch(kernel_as_function, 90000)
                    << cu().FuncGetAttribute(unread, dynamic_shared, kernel_as_function)
                    << cu().FuncSetAttribute(kernel_as_function, dynamic_shared, 50000);
}

std::string block_limits(Rig&, const std::string& directive) {
    const sys::Function function = make(
        cu().ModuleGetFunction, Rig::new_module((ptx_header + ".entry k() " + directive + " {ret;}").c_str()), "k");
    int grid = 0, block = 0;
    MUST(OccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 0));
    return Answer() << attribute(function, sys::func_attribute_max_threads_per_block) << block
                    << cu().LaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr)
                    << cu().LaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr);
}

std::string max_threads_option(Rig&) {
    sys::JitOption option = sys::jit_threads_per_block;
    void* value = as_value(64);
    const sys::Result result = cu().ModuleLoadDataEx(unread, kernels_ptx, 1, &option, &value);
    return Answer() << result << static_cast<long long>(address(value));
}

std::string reported(const Rig& rig, sys::Result launched) {
    Answer answer;
    answer << launched;
    for (unsigned word = 0; launched == sys::success && word < 7; ++word)
        answer << Rig::read_word(rig.words + 4 * word);
    return answer;
}

sys::Function report_with_parameters(Rig& rig) {
    const sys::Function report = make(cu().ModuleGetFunction, Rig::new_module(), "report");
    MUST(ParamSetv(report, 0, &rig.words, 8));
    MUST(ParamSeti(report, 8, 11));
    MUST(ParamSetf(report, 12, 12));
    MUST(ParamSetSize(report, 16));
    return report;
}

std::string legacy_launches(Rig& rig) {
    const sys::Function report = report_with_parameters(rig);
    MUST(FuncSetBlockShape(report, 3, 1, 2));
    MUST(FuncSetSharedSize(report, 128));
    return Answer() << reported(rig, cu().LaunchGrid(report, 4, 5)) << "then" << reported(rig, cu().Launch(report))
                    << "then" << cu().ParamSeti(report, 8, 21)
                    << reported(rig, cu().LaunchGridAsync(report, 6, 7, rig.stream));
}

std::string legacy_launch_without_shape(Rig& rig) {
    return reported(rig, cu().LaunchGrid(report_with_parameters(rig), 1, 1));
}

std::string legacy_shapes(Rig& rig) {
    const sys::Function report = report_with_parameters(rig);
    const auto with_block = [&](int x, int z) {
        const sys::Result set = cu().FuncSetBlockShape(report, x, 1, z);
        return std::to_string(set) + (set ? "" : "/" + std::to_string(cu().LaunchGrid(report, 1, 1)));
    };
    return Answer() << "blocks" << with_block(0, 1) << with_block(-1, 1) << with_block(2048, 1) << with_block(1, 128)
                    << with_block(64, 32) << with_block(1, 1) << "grids" << cu().LaunchGrid(report, 0, 1)
                    << cu().LaunchGrid(report, -1, 1) << cu().LaunchGrid(report, 1, 70000) << "shared"
                    << cu().FuncSetSharedSize(report, 1 << 20) << cu().LaunchGrid(report, 1, 1);
}

std::string legacy_parameter_sizes(Rig& rig) {
    const sys::Function report = report_with_parameters(rig);
    MUST(FuncSetBlockShape(report, 1, 1, 1));
    return Answer() << "too long" << cu().ParamSetSize(report, 64) << cu().LaunchGrid(report, 1, 1) << "too short"
                    << cu().ParamSetSize(report, 8) << cu().LaunchGrid(report, 1, 1) << "far too long"
                    << cu().ParamSetSize(report, 40000) << cu().ParamSeti(report, 40000, 0);
}

// PyCUDA sets the shape, and then launches with cuLaunchKernel.
std::string legacy_state_after_launch(Rig& rig) {
    const sys::Function report = report_with_parameters(rig);
    unsigned integer = 1;
    float real = 2;
    void* arguments[] = {&rig.words, &integer, &real};
    MUST(FuncSetBlockShape(report, 3, 1, 2));
    MUST(FuncSetSharedSize(report, 128));
    return reported(rig, cu().LaunchKernel(report, 1, 1, 1, 5, 1, 1, 0, nullptr, arguments, nullptr));
}

std::string store_to_constant(Rig& rig) {
    const sys::Module module = Rig::new_module((ptx_header + R"(
        .visible .const .u32 constant;
        .entry store(.param .u64 to) { .reg .b64 %to; ld.param.u64 %to, [to]; st.global.u32 [%to], 9; ret; })")
                                                   .c_str());
    sys::Deviceptr constant = 0;
    MUST(ModuleGetGlobal_v2(&constant, nullptr, module, "constant"));
    void* arguments[] = {&constant};
    MUST(LaunchKernel(make(cu().ModuleGetFunction, module, "store"), 1, 1, 1, 1, 1, 1, 0, rig.stream, arguments,
                      nullptr));
    return Answer() << Rig::read_word(constant);
}

std::string loading_functions(Rig& rig) {
    return Answer() << cu().FuncLoad(rig.nothing) << make(cu().FuncIsLoaded, rig.nothing)
                    << cu().FuncSetSharedMemConfig(rig.nothing, sys::shared_mem_config_eight_byte_bank_size);
}

} // namespace

Questions module_questions() {
    const std::string good = ptx_header + ".visible .entry k() { ret; }", bad = ptx_header + ".entry k() { wrong; }";
    return {
        {"logs of a module", [=](Rig&) { return module_logs(good); }},
        {"logs of a bad module", [=](Rig&) { return module_logs(bad); }},
        {"logs of a library", [=](Rig&) { return library_logs(good); }},
        {"logs of a bad library", [=](Rig&) { return library_logs(bad); }},
        {"logs of a bad library, with no context", [=](Rig& rig) { return library_logs_without_context(rig, bad); }},
        {"logs of a link", [=](Rig&) { return link_logs(good); }},
        {"logs of a bad link", [=](Rig&) { return link_logs(bad); }},
        {"CU_JIT_THREADS_PER_BLOCK", max_threads_option},
        {"a function's attribute overrides its kernel's", function_over_kernel},
        {"block sizes with .reqntid", [](Rig& rig) { return block_limits(rig, ".reqntid 128, 1, 1"); }},
        {"block sizes with .maxntid", [](Rig& rig) { return block_limits(rig, ".maxntid 128, 1, 1"); }},
        {"loading functions", loading_functions},
        {"legacy launches", legacy_launches},
        {"cuLaunchKernel ignores the legacy state", legacy_state_after_launch},
        {"a store to a constant by its address", store_to_constant},
        {"a legacy launch with no block shape", legacy_launch_without_shape},
        {"bad shapes in legacy launches", legacy_shapes},
        {"bad parameter sizes in legacy launches", legacy_parameter_sizes},
    };
}

} // namespace differential
