// What the simulator does with a finding: it suppresses it or counts it, and tells whoever is listening.
#pragma once

#include "emulator/driver/core/finding.hpp"
#include "emulator/sim/report/sarif_file.hpp"
#include "emulator/sim/report/suppressions.hpp"

#include <optional>

namespace latecu::emulator {

/// The process has one, as a singleton.
class Reporter {
public:
    /// Returns false if it is suppressed.
    bool report(const Finding& finding);
    /// Prints the summary and completes the SARIF file, at exit.
    void finish();
    /// What has been reported since the last call, less what was suppressed.
    findings::Log take_recent();

    Suppressions suppressions;
    std::optional<SarifFile> sarif;
    bool breaks_into_debugger = false;

private:
    void tell(const findings::Entry& entry, bool is_new);
    template <class Write>
    void write_sarif(Write write);

    findings::Log all_, recent_;
    bool owes_summary_ = false;
};

} // namespace latecu::emulator
