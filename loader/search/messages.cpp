#include "loader/search/messages.hpp"

#include "loader/core/os.hpp"
#include "support/printable.hpp"

#include <algorithm>
#include <cstdio>

namespace latecu::detail {

namespace {

String load_remedy(const Attempt& attempt, std::string_view software) noexcept {
    if (os::linked_statically())
        return {"Static linking is the cause: NVIDIA's libraries need the system's shared C library. Link the program "
                "without -static; -static-libstdc++ and -static-libgcc do no harm."};
    // glibc gives this message, and no error code, for two causes that are not the file's fault.
    if (!contains_text(attempt.fact.view(), "map segment from shared object"))
        return {"Install what the message names, or reinstall ", software, "."};
    if (os::address_space_limit())
        return {"It may not fit under this process's address-space limit: lift that (ulimit -v unlimited)."};
    return {"See that its file system is not mounted noexec, and that memory is free."};
}

} // namespace

String printable_string(std::string_view raw) noexcept {
    constexpr std::size_t longest_escape = 4;
    auto* const text = static_cast<char*>(std::calloc(raw.size() * longest_escape + 1, 1));
    if (char* end = text)
        put_printable(raw, [&](std::string_view piece) { end = std::copy(piece.begin(), piece.end(), end); });
    return String::adopt(text);
}

String cuda_version_string(int version) noexcept {
    char words[24];
    std::snprintf(words, sizeof words, "%d.%d", version / 1000, version % 1000 / 10);
    return {words};
}

String outcome_phrase(const Attempt& attempt) noexcept {
    const String fact = printable_string(attempt.fact.view());
    const String version = cuda_version_string(attempt.version);
    switch (attempt.outcome) {
    case Outcome::chosen:
        return {"is in use"};
    case Outcome::absent:
        return {"does not exist"};
    case Outcome::relative:
        return {"was not looked for, since it depends on the working directory"};
    case Outcome::unsearchable:
        return {"is in a folder that this user may not enter"};
    case Outcome::broken_link:
        return {"is a broken link to ", fact.view()};
    case Outcome::not_a_file:
        return {"is ", fact.view()};
    case Outcome::unreadable:
        return {"cannot be read: ", fact.view()};
    case Outcome::empty:
        return {"is an empty file"};
    case Outcome::not_a_library:
        return {"is not a shared library"};
    case Outcome::damaged:
        return {"is damaged: ", fact.view()};
    case Outcome::wrong_class:
        return {"is a ", fact.view(), " library"};
    case Outcome::wrong_machine:
        return {"is built for ", fact.view()};
    case Outcome::load_failed:
        return {"does not load: ", fact.view()};
    case Outcome::missing_symbol:
        return {"lacks the function ", fact.view()};
    case Outcome::stub:
        return {"is a stub, which is only for linking"};
    case Outcome::rejected:
        return {"was turned down: ", fact.view()};
    case Outcome::too_old:
        return {"supports only CUDA ", version.view()};
    case Outcome::module_mismatch:
        if (fact.empty())
            return {"is for CUDA ", version.view(), ", which the kernel module is not"};
        return {"is release ", fact.view(), ", which the kernel module is not"};
    case Outcome::conflict:
        return {"would be a second driver beside ", fact.view(), ", which is already loaded"};
    case Outcome::too_new:
        return {"is too new for the driver: ", fact.view()};
    case Outcome::wrong_companion:
        return {"does not load with ", fact.view()};
    }
    return {};
}

String outcome_sentence(const Attempt& attempt) noexcept {
    return {printable_string(attempt.path.view()).view(), " ", outcome_phrase(attempt).view()};
}

String remedy(const Attempt& attempt, std::string_view software) noexcept {
    switch (attempt.outcome) {
    case Outcome::absent:
    case Outcome::not_a_file:
        return {"The path must lead to the library's file itself."};
    case Outcome::unsearchable:
    case Outcome::unreadable:
        return {"Let this user read the file and enter its folders."};
    case Outcome::empty:
    case Outcome::broken_link:
        return {"Such files are left by an image built on a machine with a GPU, or by a removed package. Delete it, "
                "or reinstall ",
                software, "."};
    case Outcome::wrong_class:
    case Outcome::wrong_machine:
        return {"Install the build of ", software, " that suits this program's processor and word size."};
    case Outcome::load_failed:
        return load_remedy(attempt, software);
    case Outcome::stub:
        return {"Keep the toolkit's stubs folder, and links to it, off the library path, and install ", software, "."};
    case Outcome::missing_symbol:
    case Outcome::rejected:
        return {"This is another library, or a version that will not do. Install a current version of ", software, "."};
    case Outcome::conflict:
        return {"Name the driver that is loaded or none, or use latecu before anything else loads a driver."};
    case Outcome::too_new:
        return {"Update the NVIDIA driver, or use ", software, " from the driver's own CUDA version."};
    case Outcome::wrong_companion:
        return {"That library is from another installation, and a process can have only one. Have the program use one "
                "installation throughout, or load ",
                software, " first."};
    default:
        return {"Remove the file, or reinstall ", software, "."};
    }
}

String unsearched_folder_note(const Attempt* attempts) noexcept {
    for (const Attempt* attempt = attempts; attempt; attempt = attempt->next) {
        // An empty entry is nearly always a stray colon, and not worth a word.
        if (attempt->outcome == Outcome::relative && !attempt->fact.empty())
            return {" The folder ", printable_string(attempt->fact.view()).view(),
                    " was not searched, since only absolute paths are."};
        if (attempt->outcome == Outcome::unsearchable)
            return {" This user may not look in ", printable_string(folder_of(attempt->path.view())).view(), "."};
    }
    return {};
}

} // namespace latecu::detail
