// Prints what the search for NVRTC found, and what that makes of an empty source.
// Usage: latecu-nvrtc-report ARCHITECTURE [FLAG...]
#include <latecu/error.hpp>
#include <latecu/nvrtc.hpp>
#include <latecu/probe.hpp>

#include <clocale>
#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
    namespace nvrtc = latecu::nvrtc;
    if (argc < 2)
        return 2;
    if (std::getenv("REPORT_PROBES_FIRST") != nullptr)
        latecu::probe();
    std::cout << nvrtc::library().summary() << "\nversion " << nvrtc::version() << '\n';
    for (const latecu::Candidate& candidate : nvrtc::library().candidates())
        std::cout << candidate.path << ": " << name(candidate.outcome) << ": " << candidate.detail << '\n';
    try {
        const int number = std::stoi(argv[1]);
        const nvrtc::Program program(latecu::ComputeCapability{number / 10, number % 10}, "",
                                     {.flags = {argv + 2, argv + argc}});
        std::cout << (program.is_cubin() ? "cubin " : "PTX ") << program.image().bytes().data() << '\n';
    } catch (const latecu::Error& error) {
        std::cout << "error " << error.code() << ": " << error.what() << '\n';
    }
    std::cout << (uselocale(nullptr) == LC_GLOBAL_LOCALE ? "locale kept\n" : "locale changed\n");
}
