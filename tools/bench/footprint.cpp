#include "footprint.hpp"

#include "process.hpp"

#include <cstdlib>
#include <fstream>

namespace bench {
namespace {

namespace fs = std::filesystem;

class Scratch {
public:
    Scratch() : path_(fs::temp_directory_path() / "latecu-bench-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr)
            throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    std::string operator/(const std::string& name) const { return path_ + '/' + name; }

private:
    std::string path_;
};

Row compile_row(const Toolchain& toolchain, const std::string& level, const Scratch& scratch) {
    const std::string name = "Compile the example, " + level;
    const std::string example = toolchain.source_dir + "/examples/vector_add/main.cpp";
    const std::string cuda_h = toolchain.toolkit_dir + "/include/cuda.h";
    for (const std::string& needed : {example, cuda_h})
        if (!fs::exists(needed))
            return {.name = name, .skipped = needed + " is not there; see --source-dir and --toolkit-dir"};

    std::ofstream(scratch / "add_ptx.h") << "extern const unsigned char add_ptx[1024];\n";
    std::ofstream(scratch / "headers.cpp") << "#include <span>\n#include <vector>\n#include <string>\n"
                                              "#include <optional>\n#include <stdexcept>\n#include <cuda.h>\n";
    const auto compile = [&](const std::string& source, const std::string& folder) {
        return 1e3 * cpu_seconds_of({toolchain.compiler, "-std=c++20", level, "-I", folder + "/include", "-I",
                                     scratch / "", "-c", source, "-o", scratch / "object.o"});
    };
    return measure({name, "ms"},
                   {{"latecu", [&] { return compile(example, toolchain.source_dir); }},
                    {"bare headers", [&] { return compile(scratch / "headers.cpp", toolchain.toolkit_dir); }}},
                   {.timed = 5});
}

Row size_row(const Scratch& scratch) {
    const std::string name = "The example, stripped";
    const fs::path program = beside_program("vector-add");
    if (!fs::exists(program))
        return {.name = name, .skipped = program.string() + " is not there"};
    const auto kilobytes = [&] {
        output_of({"strip", "-o", scratch / "stripped", program});
        return static_cast<double>(fs::file_size(scratch / "stripped")) / 1e3;
    };
    return measure({name, "KB"}, {{"latecu", kilobytes}}, {.timed = 1});
}

} // namespace

Rows footprint_rows(const Toolchain& toolchain) {
    const Scratch scratch;
    return {compile_row(toolchain, "-O0", scratch), compile_row(toolchain, "-O2", scratch), size_row(scratch)};
}

} // namespace bench
