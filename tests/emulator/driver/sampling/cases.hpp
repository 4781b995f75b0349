// Seeded cases for textures and surfaces. A case is an image, its settings, an instruction and operands for it.
#pragma once

#include "tests/emulator/ptx/differential/random.hpp"

#include <latecu/sys/types.hpp>

#include <array>
#include <span>
#include <string>
#include <vector>

namespace sampling {

namespace sys = latecu::sys;

enum class Geometry { d1, d2, d3, a1d, a2d, cube, acube };

enum class Operation {
    sample,
    sample_level,
    sample_gradients,
    gather,
    load,  ///< From a surface.
    store, ///< To a surface. The result is then all that the surface holds.
};

struct Instruction {
    Operation operation = Operation::sample;
    Geometry geometry = Geometry::d2;
    bool is_indexed = false, has_offset = false;
    std::string type = "f32"; ///< Of the result; for a surface, of each element.
    std::string modifier;     ///< The channel to gather, or what a surface does outside its edges.
};

/// What one thread gives the instruction, as bits.
struct Operands {
    std::uint32_t layer = 0;
    std::array<std::uint32_t, 3> at{};
    std::uint32_t level = 0;
    std::array<std::uint32_t, 3> along_x{}, along_y{}, offset{};
};

struct Case {
    sys::Resourcetype resource = sys::resource_type_array;
    sys::Array3dDescriptor shape{};
    std::vector<std::vector<std::uint8_t>> levels;
    sys::TextureDesc settings{};
    Instruction instruction;
    std::vector<Operands> operands;
};

/// Cases of one kind. Case `i` is made from a seed of its own, so it can be looked at alone.
struct Family {
    const char* name;
    unsigned count;
    Case (*make)(differential::Random& random);
    /// 0 asks for the GPU's bits. Otherwise texels lie from 0 to 1, and a result may be off by this much.
    double tolerance = 0;
};

std::span<const Family> families();
Case make_case(const Family& family, unsigned number);

std::size_t texel_bytes(const sys::Array3dDescriptor& shape);
/// Its sizes at a level, with 1 for a dimension that it lacks.
std::array<std::size_t, 3> extent(const sys::Array3dDescriptor& shape, std::size_t level);

/// The instruction's name in PTX.
std::string spelling(const Instruction& instruction);
/// A module with the kernel `run(image, operands, results)`. Each thread writes four words.
std::string kernel_text(const Instruction& instruction);

/// Runs a case on the current context. If the driver refuses the texture, the one result is its error.
std::vector<std::uint32_t> run(const Case& subject);

} // namespace sampling
