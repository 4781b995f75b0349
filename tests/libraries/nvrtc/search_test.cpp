// Each search runs in a child process. The machine may have a real NVRTC, which the fakes come before.
#include "tests/harness/test.hpp"

#include <filesystem>

namespace {

struct Toolkit : test::TempDir {
    /// Puts one of the fakes into lib/, and returns its path.
    std::string install(const std::string& fake, const std::string& name) const {
        return write("lib/" + name, test::read_file(test::beside_program("../fake-nvrtc/" + fake + ".so")));
    }

    std::string install_whole(const std::string& major) const {
        install("builtins-" + major, "libnvrtc-builtins.so." + major + ".77");
        return install(major, major == "11" ? "libnvrtc.so.11.2" : "libnvrtc.so." + major);
    }
};

/// With no driver, unless the environment names one.
std::string report(test::Environment environment, std::vector<std::string> arguments = {"90"},
                   const std::string& program = "latecu-nvrtc-report") {
    for (const char* unset : {"LATECU_NVRTC", "VIRTUAL_ENV", "CONDA_PREFIX"})
        environment.try_emplace(unset);
    environment.try_emplace("LATECU_DISABLE", environment.count("LATECU_DRIVER") != 0 ? "0" : "1");
    arguments.insert(arguments.begin(), test::beside_program(program));
    const test::Finished child = test::run(arguments, environment);
    CHECK(child.exit_code == 0);
    CHECK(child.err == "");
    return child.out;
}

std::string simulator(const std::string& level) {
    return test::beside_program("../sim/" + level + "/libcuda.so.1");
}

} // namespace

TEST_CASE_FIXTURE(Toolkit, "an NVRTC off the library path finds its builtins and its toolkit's headers") {
    write("include/cuda_fp16.h", "");
    const std::string out = report({{"LATECU_NVRTC", install_whole("12")}});
    CHECK_CONTAINS(out, "version 12770");
    CHECK_CONTAINS(out, "cubin [--gpu-architecture=sm_90][--include-path=");
    CHECK_CONTAINS(out, "/include/cccl]");
}

TEST_CASE_FIXTURE(Toolkit, "the newest NVRTC whose code the driver can load is chosen") {
    for (const char* major : {"11", "12", "13"})
        install_whole(major);
    const auto with_driver = [&](const std::string& level) {
        return report({{"LD_LIBRARY_PATH", *this / "lib"}, {"LATECU_DRIVER", simulator(level)}});
    };
    CHECK_CONTAINS(report({{"LD_LIBRARY_PATH", *this / "lib"}}), "version 13770");
    CHECK_CONTAINS(with_driver("13.2"), "version 13770");
    CHECK_CONTAINS(with_driver("12.0"), "version 12770");
    CHECK_CONTAINS(with_driver("11.4"), "version 11770");
    CHECK_CONTAINS(with_driver("12.0"), "NVRTC 13.77, whose code this driver (CUDA 12.0) cannot load; use NVRTC 12");
}

TEST_CASE_FIXTURE(Toolkit, "an environment's NVRTC comes before the library path's, as it does for the drop-in") {
    install_whole("13");
    const Toolkit conda;
    conda.install_whole("12");
    CHECK_CONTAINS(report({{"LD_LIBRARY_PATH", *this / "lib"}, {"CONDA_PREFIX", conda.path()}}), "version 12770");
}

#ifdef REPORT_WITH_DROPIN
TEST_CASE_FIXTURE(Toolkit, "a program with the drop-in gets the drop-in's NVRTC, although a newer one comes first") {
    install_whole("13");
    install_whole("12");
    CHECK_CONTAINS(report({{"LD_LIBRARY_PATH", *this / "lib"}}, {"90"}, REPORT_WITH_DROPIN), "version 12770");
}
#endif

TEST_CASE_FIXTURE(Toolkit, "a broken NVRTC is named, and passed over unless it was asked for") {
    std::string broken;
    std::string reason;
    SUBCASE("no builtins") {
        broken = install("13", "libnvrtc.so.13");
        reason = "no libnvrtc-builtins.so.13.77 was found";
    }
    SUBCASE("empty builtins") {
        broken = install("13", "libnvrtc.so.13");
        write("lib/libnvrtc-builtins.so.13.77", "");
        reason = "libnvrtc-builtins.so.13.77 is an empty file";
    }
    SUBCASE("an empty file") {
        broken = write("lib/libnvrtc.so.13", "");
        reason = "is an empty file";
    }
    SUBCASE("another library") {
        broken = install("builtins-11", "libnvrtc.so.13");
        reason = "nvrtcVersion";
    }
    SUBCASE("no version") {
        broken = install("mute", "libnvrtc.so.13");
        reason = "does not tell its version";
    }
    install_whole("12");

    const std::string searched = report({{"LD_LIBRARY_PATH", *this / "lib"}});
    CHECK_CONTAINS(searched, "version 12770");
    CHECK_CONTAINS(searched, reason.c_str());

    const std::string named = report({{"LATECU_NVRTC", broken}});
    CHECK_CONTAINS(named, "version 0\n");
    REQUIRE(named.find("error 221: Could not load NVRTC") != std::string::npos);
    CHECK_CONTAINS(named.substr(named.find("error 221")), reason.c_str());
}

TEST_CASE_FIXTURE(Toolkit, "with no NVRTC, asking says so and compiling throws") {
    const std::string out = report({{"LATECU_NVRTC", *this / "absent.so"}});
    CHECK(out.starts_with("Could not load NVRTC"));
    CHECK_CONTAINS(out, "error 221");
    CHECK_CONTAINS(out, "LATECU_NVRTC names this path");
}

TEST_CASE_FIXTURE(Toolkit, "the target is a cubin where NVRTC knows it, and otherwise the nearest older PTX") {
    const test::Environment environment{{"LATECU_NVRTC", install_whole("13")}};
    CHECK_CONTAINS(report(environment, {"75"}), "cubin [--gpu-architecture=sm_75]");
    CHECK_CONTAINS(report(environment, {"86"}), "PTX [--gpu-architecture=compute_80]");
    CHECK_CONTAINS(report(environment, {"120"}), "PTX [--gpu-architecture=compute_90]");
    CHECK_CONTAINS(report(environment, {"61"}), "compute capability 7.5 and later, not 6.1");
    CHECK_CONTAINS(report(environment, {"90", "-arch=sm_90a"}), "cubin [-arch=sm_90a][--no-cache]\n");
}

TEST_CASE_FIXTURE(Toolkit, "a GPU that the newest NVRTC has dropped gets an older one from later on the path") {
    install_whole("13");
    const Toolkit older;
    older.install_whole("12");
    older.install_whole("11");
    const test::Environment environment{{"LD_LIBRARY_PATH", *this / "lib" + ':' + older / "lib"}};
    CHECK_CONTAINS(report(environment, {"50"}), "version 13770");
    CHECK_CONTAINS(report(environment, {"50"}), "cubin [--gpu-architecture=sm_50]");
    CHECK_CONTAINS(report(environment, {"35"}), "cubin [--gpu-architecture=sm_35]");
    CHECK_CONTAINS(report(environment, {"30"}), "compute capability 7.5 and later, not 3.0");
}

TEST_CASE_FIXTURE(Toolkit, "compiling keeps the locale, and NVRTC may use its cache only once the driver has started") {
    test::Environment environment{{"LATECU_NVRTC", install_whole("13")}, {"LATECU_DRIVER", simulator("13.2")}};
    CHECK_CONTAINS(report(environment), "cubin [--gpu-architecture=sm_90][--no-cache]\nlocale kept");
    environment["REPORT_PROBES_FIRST"] = "1";
    CHECK_CONTAINS(report(environment), "cubin [--gpu-architecture=sm_90]\n");
    // Older versions have neither the cache nor the option.
    CHECK_CONTAINS(report({{"LATECU_NVRTC", install_whole("11")}}), "cubin [--gpu-architecture=sm_90]\n");
}

TEST_CASE_FIXTURE(Toolkit, "NVRTC's headers are found as conda and the wheels of CUDA 12 lay them out") {
    write("targets/x86_64-linux/include/cuda_fp16.h", "");
    CHECK_CONTAINS(report({{"LATECU_NVRTC", install_whole("12")}}), "/targets/x86_64-linux/include]");

    const test::TempDir wheels;
    wheels.write("nvidia/cuda_runtime/include/cuda_fp16.h", "");
    std::filesystem::create_directories(wheels / "nvidia/cuda_nvrtc");
    std::filesystem::rename(*this / "lib", wheels / "nvidia/cuda_nvrtc/lib");
    CHECK_CONTAINS(report({{"LATECU_NVRTC", wheels / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"}}),
                   "/nvidia/cuda_runtime/include]");
}
