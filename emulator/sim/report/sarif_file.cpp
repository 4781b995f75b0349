#include "emulator/sim/report/sarif_file.hpp"
#include "emulator/findings/sarif.hpp"
#include "emulator/sim/report/system.hpp"

#include <utility>

namespace latecu::emulator {

SarifFile::SarifFile(const std::filesystem::path& file)
    : file_(std::filesystem::absolute(file)), working_folder_(std::filesystem::current_path()) {
    write({});
}

void SarifFile::add(const findings::Entry& entry, bool is_new) {
    unwritten_.add(entry);
    if (!is_new)
        return;
    // Each write is of the whole file, so they become rarer as it grows. A program often aborts after a fault.
    constexpr std::size_t places_written_at_once = 8;
    if (++unwritten_places_ * places_written_at_once >= ++places_ || entry.kind == findings::Kind::faults)
        flush();
}

void SarifFile::flush() {
    unwritten_places_ = 0;
    if (unwritten_.size() != 0)
        write(std::exchange(unwritten_, {}));
}

void SarifFile::write(const findings::Log& log) const {
    const FileLock lock(file_);
    findings::add_to_sarif(file_, log, working_folder_);
}

} // namespace latecu::emulator
