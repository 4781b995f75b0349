// The launch functions from before CUDA 4, which set a function's block and parameters one call at a time.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/launches.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

constexpr std::size_t max_parameter_bytes = 4096;

LegacyLaunchState& state_of(sys::Function function) {
    return get<Function>(function)->legacy;
}

void set_parameter(sys::Function function, int offset, const void* value, std::size_t size) {
    auto& parameters = state_of(function).parameters;
    const auto start = static_cast<std::size_t>(offset);
    require(offset >= 0 && checked_add(start, size) <= max_parameter_bytes,
            "the parameter lies outside the parameter block");
    parameters.resize(std::max(parameters.size(), start + size));
    if (size > 0)
        std::copy_n(&required(static_cast<const std::byte*>(value)), size, parameters.data() + start);
}

void launch_grid(sys::Function function, int width, int height, sys::Stream stream) {
    LegacyLaunchState& state = state_of(function);
    // A GPU refuses a block of parameters that is too long, but not one that is too short.
    std::size_t size = std::max(state.parameter_bytes, get<Function>(function)->properties.signature.given_bytes());
    state.parameters.resize(std::max(state.parameters.size(), size));
    void* extra[] = {sys::launch_param_buffer_pointer(), state.parameters.data(), sys::launch_param_buffer_size(),
                     &size, sys::launch_param_end()};
    launch_on(stream, {.function = function,
                       .grid = {static_cast<unsigned>(width), static_cast<unsigned>(height), 1},
                       .block = state.block,
                       .shared_bytes = state.shared_bytes,
                       .extra = extra});
}

} // namespace

void model_legacy_launches(Model& cu) {
    cu.FuncSetBlockShape = [](sys::Function function, int x, int y, int z) {
        const ptx::Dimensions block{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
        check_block(block, get<Function>(function)->properties);
        state_of(function).block = block;
    };
    cu.FuncSetSharedSize = [](sys::Function function, unsigned bytes) {
        check_dynamic_shared(bytes, get<Function>(function)->properties);
        state_of(function).shared_bytes = bytes;
    };

    cu.ParamSetSize = [](sys::Function function, unsigned bytes) {
        require(bytes <= max_parameter_bytes, "the parameter block is too large");
        state_of(function).parameter_bytes = bytes;
    };
    cu.ParamSeti = [](sys::Function function, int offset, unsigned value) {
        set_parameter(function, offset, &value, sizeof value);
    };
    cu.ParamSetf = [](sys::Function function, int offset, float value) {
        set_parameter(function, offset, &value, sizeof value);
    };
    cu.ParamSetv = [](sys::Function function, int offset, void* value, unsigned size) {
        set_parameter(function, offset, value, size);
    };
    // A kernel has all its module's texture references anyway.
    cu.ParamSetTexRef = [](sys::Function function, int, sys::Texref) { state_of(function); };

    cu.Launch = [](sys::Function function) { launch_grid(function, 1, 1, nullptr); };
    cu.LaunchGrid = [](sys::Function function, int width, int height) {
        launch_grid(function, width, height, nullptr);
    };
    cu.LaunchGridAsync = launch_grid;
}

} // namespace latecu::emulator
