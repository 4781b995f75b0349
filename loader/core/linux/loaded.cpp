#include "loader/core/linux/loaded.hpp"

#include "loader/core/os.hpp"
#include "loader/core/search.hpp"

#include <sys/auxv.h>
#include <sys/stat.h>

namespace latecu::detail::os {

namespace {

std::span<const ElfW(Phdr)> segments(const dl_phdr_info& object) noexcept {
    return {object.dlpi_phdr, object.dlpi_phnum};
}

bool contains(const dl_phdr_info& object, ElfW(Addr) address) noexcept {
    for (const ElfW(Phdr) & segment : segments(object))
        if (segment.p_type == PT_LOAD && address - (object.dlpi_addr + segment.p_vaddr) < segment.p_memsz)
            return true;
    return false;
}

bool links_to(const dl_phdr_info& object, std::string_view name) noexcept {
    for (int index = 0;; ++index)
        if (const std::string_view link = dynamic_text(object, DT_NEEDED, index); link.empty() || link == name)
            return !link.empty();
}

/// Calls `visit` with one of the binaries that `calling_binary` counts, if there are so many.
template <class Visit>
void visit_caller(int index, Visit visit) noexcept {
    const auto counted = [&](const dl_phdr_info& object) { return index-- == 0 && (visit(object), true); };
    const char* own_name = "";
    bool is_program = true;
    find_loaded([&](const dl_phdr_info& object) {
        if (!contains(object, reinterpret_cast<ElfW(Addr)>(&links_to)))
            return is_program = false;
        own_name = dynamic_text(object, DT_SONAME);
        counted(object);
        return true;
    });
    if (is_program)
        return;
    find_loaded([&, first = true](const dl_phdr_info& object) mutable {
        return !std::exchange(first, false) && links_to(object, own_name) && counted(object);
    });
    find_loaded([&](const dl_phdr_info& program) { return counted(program), true; });
}

String program_path() noexcept {
    // Where the dynamic linker was run as a command, it is what the kernel takes for the program.
    if (getauxval(AT_BASE) == 0 && !linked_statically())
        if (Dl_info program{}; dladdr(reinterpret_cast<const void*>(getauxval(AT_ENTRY)), &program))
            return real_path(program.dli_fname);
    return real_path("/proc/self/exe");
}

} // namespace

const char* dynamic_text(const dl_phdr_info& object, int tag, int index) noexcept {
    ElfW(Addr) strings = 0;
    const ElfW(Dyn)* found = nullptr;
    for (const ElfW(Phdr) & segment : segments(object)) {
        if (segment.p_type != PT_DYNAMIC)
            continue;
        for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
             entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == DT_STRTAB)
                strings = entry->d_un.d_ptr;
            else if (entry->d_tag == tag && index-- == 0)
                found = entry;
        }
    }
    // glibc relocates this pointer, but not in the vDSO, and musl never does.
    if (!contains(object, strings))
        strings += object.dlpi_addr;
    return found && contains(object, strings) ? reinterpret_cast<const char*>(strings + found->d_un.d_val) : "";
}

const void* calling_address(int index) noexcept {
    const void* address = nullptr;
    visit_caller(index, [&](const dl_phdr_info& object) {
        for (const ElfW(Phdr) & segment : segments(object))
            if (segment.p_type == PT_DYNAMIC)
                address = reinterpret_cast<const void*>(object.dlpi_addr + segment.p_vaddr);
    });
    return address;
}

String calling_binary(int index) noexcept {
    String path;
    bool is_program = false;
    visit_caller(index, [&](const dl_phdr_info& object) {
        is_program = !object.dlpi_name || !*object.dlpi_name;
        path = {is_program ? "" : object.dlpi_name};
    });
    if (is_program)
        return program_path();
    if (path.empty() || is_absolute(path.view()))
        return path;
    // The working directory may have changed since it was loaded.
    return {linker_origin(calling_address(index)).view(), "/", file_name(path.view())};
}

bool linked_statically() noexcept {
    bool alone = false;
    find_loaded([&](const dl_phdr_info& program) {
        alone = *dynamic_text(program, DT_NEEDED) == '\0';
        return true;
    });
    return alone;
}

bool is_loaded(const char* path) noexcept {
    struct stat wanted {
    }, other{};
    const bool has_file = stat(path, &wanted) == 0;
    bool found = false;
    find_loaded([&](const dl_phdr_info& object) {
        const char* const name = object.dlpi_name ? object.dlpi_name : "";
        return found =
                   std::string_view(name) == path || (has_file && stat(name, &other) == 0 &&
                                                      other.st_dev == wanted.st_dev && other.st_ino == wanted.st_ino);
    });
    return found;
}

void search_process(Search& search) noexcept {
    // dlopen with RTLD_NOLOAD would not do: it opens files all along the path, and answers with the first match alone.
    for (int skip = 0; !search.chosen(); ++skip) {
        String path;
        find_loaded([&, matches = 0](const dl_phdr_info& object) mutable {
            const std::string_view name = object.dlpi_name ? object.dlpi_name : "";
            if ((search.wants(dynamic_text(object, DT_SONAME)) || search.wants(file_name(name))) && matches++ == skip)
                path = {name};
            return !path.empty();
        });
        if (path.empty())
            return;
        search.offer_file(std::move(path), Origin::process);
    }
}

} // namespace latecu::detail::os
