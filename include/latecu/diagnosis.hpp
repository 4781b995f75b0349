// The words in which the loader explains itself: one status for the whole, and an outcome for each place it looked.
#pragma once

#include <string>

namespace latecu {

/// Whether CUDA can be used, and if not, why. docs/troubleshooting.md has a section for each.
enum class ProbeStatus {
    ready,            ///< The driver started and has at least one device.
    disabled,         ///< LATECU_DISABLE or the program turned CUDA off.
    no_driver,        ///< No driver library was found.
    unusable_library, ///< Something is where a driver should be, and cannot serve as one.
    stub_library,     ///< Only the toolkit's link stub was found.
    driver_too_old,   ///< The driver is older than CUDA 11.4.
    driver_mismatch,  ///< The driver library does not suit the kernel module.
    no_device,        ///< The driver sees no GPU.
    no_permission,    ///< This user may not open the GPU's device nodes.
    not_ready,        ///< The system is still starting. A later `probe()` tries again.
    forked,           ///< This process was forked after the driver had started.
    init_failed,      ///< The driver failed to start for another reason.
    crashed,          ///< The driver crashed. Only latecu-probe, which watches from another process, reports this.
    timed_out,        ///< The driver hung. Only latecu-probe reports this.
    unsuitable_gpu,   ///< No GPU meets the program's requirements or, with latecu::cpu, can run any of its kernels.
};

/// Why a path was considered.
enum class CandidateOrigin {
    program,      ///< The program named it.
    environment,  ///< An environment variable named it.
    process,      ///< It was already loaded.
    run_path,     ///< The binary's RPATH or RUNPATH; on Windows, the program's folder.
    library_path, ///< LD_LIBRARY_PATH; on Windows, PATH.
    cache,        ///< The dynamic linker's cache.
    system,       ///< One of the system's library folders.
    known_folder, ///< A folder where some platform or installer keeps the library.
};

/// What became of a path.
enum class CandidateOutcome {
    chosen,          ///< This is the library in use.
    absent,          ///< Nothing is there.
    relative,        ///< Not looked at, since the path depends on the working directory.
    unsearchable,    ///< This user may not look in the folder.
    broken_link,     ///< A symbolic link that dangles or loops.
    not_a_file,      ///< A directory, pipe, socket or device.
    unreadable,      ///< This user may not read it, or reading failed.
    empty,           ///< A file of no bytes.
    not_a_library,   ///< Text, an archive, a program, or another system's library.
    damaged,         ///< A library that is cut short or malformed, or needs one that is.
    wrong_class,     ///< 32-bit in a 64-bit process, or the reverse.
    wrong_machine,   ///< Built for another processor.
    load_failed,     ///< The system refused to load it, most often for a missing dependency.
    missing_symbol,  ///< It lacks a function without which it is not the library sought.
    stub,            ///< A link stub, whose functions do nothing.
    rejected,        ///< It loaded, and its answers ruled it out.
    too_old,         ///< A driver older than CUDA 11.4.
    module_mismatch, ///< A driver of another release than the kernel module.
    conflict,        ///< It would have been a second driver beside one already loaded.
    too_new,         ///< A library that needs a newer driver.
    wrong_companion, ///< It does not load with a library that the process already has from another installation.
};

/// One place that the search considered.
struct Candidate {
    std::string path; ///< As the system spells it: UTF-8 on Windows, and elsewhere any bytes.
    CandidateOrigin origin = CandidateOrigin::system;
    CandidateOutcome outcome = CandidateOutcome::absent;
    std::string detail; ///< The outcome as a phrase that follows the path, such as "is an empty file".
};

/// The enumerator's own name, such as "no_driver".
const char* name(ProbeStatus status) noexcept;
const char* name(CandidateOrigin origin) noexcept;
const char* name(CandidateOutcome outcome) noexcept;

} // namespace latecu
