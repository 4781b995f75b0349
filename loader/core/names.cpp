// The names of the enumerators in <latecu/diagnosis.hpp>.
#include <latecu/diagnosis.hpp>

namespace latecu {

const char* name(ProbeStatus status) noexcept {
    switch (status) {
    case ProbeStatus::ready:
        return "ready";
    case ProbeStatus::disabled:
        return "disabled";
    case ProbeStatus::no_driver:
        return "no_driver";
    case ProbeStatus::unusable_library:
        return "unusable_library";
    case ProbeStatus::stub_library:
        return "stub_library";
    case ProbeStatus::driver_too_old:
        return "driver_too_old";
    case ProbeStatus::driver_mismatch:
        return "driver_mismatch";
    case ProbeStatus::no_device:
        return "no_device";
    case ProbeStatus::no_permission:
        return "no_permission";
    case ProbeStatus::not_ready:
        return "not_ready";
    case ProbeStatus::forked:
        return "forked";
    case ProbeStatus::init_failed:
        return "init_failed";
    case ProbeStatus::crashed:
        return "crashed";
    case ProbeStatus::timed_out:
        return "timed_out";
    case ProbeStatus::unsuitable_gpu:
        return "unsuitable_gpu";
    }
    return "unknown";
}

const char* name(CandidateOrigin origin) noexcept {
    switch (origin) {
    case CandidateOrigin::program:
        return "program";
    case CandidateOrigin::environment:
        return "environment";
    case CandidateOrigin::process:
        return "process";
    case CandidateOrigin::run_path:
        return "run_path";
    case CandidateOrigin::library_path:
        return "library_path";
    case CandidateOrigin::cache:
        return "cache";
    case CandidateOrigin::system:
        return "system";
    case CandidateOrigin::known_folder:
        return "known_folder";
    }
    return "unknown";
}

const char* name(CandidateOutcome outcome) noexcept {
    switch (outcome) {
    case CandidateOutcome::chosen:
        return "chosen";
    case CandidateOutcome::absent:
        return "absent";
    case CandidateOutcome::relative:
        return "relative";
    case CandidateOutcome::unsearchable:
        return "unsearchable";
    case CandidateOutcome::broken_link:
        return "broken_link";
    case CandidateOutcome::not_a_file:
        return "not_a_file";
    case CandidateOutcome::unreadable:
        return "unreadable";
    case CandidateOutcome::empty:
        return "empty";
    case CandidateOutcome::not_a_library:
        return "not_a_library";
    case CandidateOutcome::damaged:
        return "damaged";
    case CandidateOutcome::wrong_class:
        return "wrong_class";
    case CandidateOutcome::wrong_machine:
        return "wrong_machine";
    case CandidateOutcome::load_failed:
        return "load_failed";
    case CandidateOutcome::missing_symbol:
        return "missing_symbol";
    case CandidateOutcome::stub:
        return "stub";
    case CandidateOutcome::rejected:
        return "rejected";
    case CandidateOutcome::too_old:
        return "too_old";
    case CandidateOutcome::module_mismatch:
        return "module_mismatch";
    case CandidateOutcome::conflict:
        return "conflict";
    case CandidateOutcome::too_new:
        return "too_new";
    case CandidateOutcome::wrong_companion:
        return "wrong_companion";
    }
    return "unknown";
}

} // namespace latecu
