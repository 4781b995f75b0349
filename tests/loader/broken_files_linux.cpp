// Broken files in the driver's place, as an interrupted install, a container build or a copied folder leaves them.
#include "tests/loader/machine.hpp"

#include <elf.h>
#include <link.h>
#include <sys/stat.h>

#include <cstring>

using namespace test;

namespace {

const std::string compiler_name = "libnvidia-ptxjitcompiler.so.1";

template <class Change>
std::string with_header(Change change) {
    std::string library = fake();
    ElfW(Ehdr) header;
    std::memcpy(&header, library.data(), sizeof header);
    change(header);
    std::memcpy(library.data(), &header, sizeof header);
    return library;
}

/// Checks what is in the machine's folder "bad": alone it gives the status, and it does not hide a good driver.
void check_debris(Machine& machine, const char* outcome, const char* words, const char* status = "unusable_library") {
    CAPTURE(std::string(words));
    machine.library_path({"bad"});
    const SubjectOutput alone = machine.run({"unprivileged", "probe", "init"});
    CHECK(alone["status"] == status);
    CHECK_CONTAINS(alone["summary"], "~/bad/libcuda.so.1 ");
    CHECK_CONTAINS(alone["summary"], words);
    CHECK(alone["path"] == "");
    CHECK(alone["Init"] == "100");

    machine.install("usr/lib");
    const SubjectOutput with_driver = machine.run({"unprivileged", "probe"});
    CHECK(with_driver["status"] == "ready");
    CHECK(with_driver["path"] == "~/usr/lib/libcuda.so.1");
    CHECK(with_driver.outcome("~/bad/libcuda.so.1") == outcome);
}

void check_file(const std::string& content, const char* outcome, const char* words) {
    Machine machine;
    machine.install("bad", content);
    check_debris(machine, outcome, words);
}

void check_link(const std::string& target, const char* outcome, const char* words) {
    Machine machine;
    machine.link("bad/libcuda.so.1", target);
    check_debris(machine, outcome, words);
}

} // namespace

TEST_CASE("files that are no library") {
    check_file("", "empty", "is an empty file");
    check_file("libcuda.so.580.65.06", "not_a_library", "is not a shared library"); // a link, after a trip by zip
    check_file(std::string(8192, '\0'), "not_a_library", "is not a shared library");
    check_file("MZ" + std::string(200, 'x'), "not_a_library", "is not a shared library");
    check_file(with_header([](auto& header) { header.e_type = ET_REL; }), "not_a_library", "is not a shared library");
}

TEST_CASE("libraries for another machine") {
    check_file(with_header([](auto& header) { header.e_ident[EI_CLASS] = ELFCLASS32; }), "wrong_class", "32-bit");
    check_file(with_header([](auto& header) { header.e_machine = EM_PPC64; }), "wrong_machine", "built for POWER");
    check_file(with_header([](auto& header) {
                   header.e_ident[EI_DATA] = ELFDATA2MSB;
                   header.e_machine = __builtin_bswap16(EM_AARCH64);
               }),
               "wrong_machine", "built for aarch64");
}

TEST_CASE("libraries with impossible headers") {
    check_file(with_header([](auto& header) { header.e_phoff = ~0ULL - 8; }), "damaged", "is damaged");
    check_file(with_header([](auto& header) { header.e_shoff = ~0ULL - 8; }), "damaged", "is damaged");
    check_file(with_header([](auto& header) { header.e_phnum = 0; }), "damaged", "malformed");
    check_file(with_header([](auto& header) { header.e_phnum = 0xffff; }), "damaged", "malformed");
    check_file(with_header([](auto& header) { header.e_phentsize = 1; }), "damaged", "malformed");
}

TEST_CASE("a library cut short, or blank, from any point on") {
    // Without a section table, only the segments show that something is missing.
    const std::string whole = fake();
    const std::string bare = with_header([](auto& header) { header.e_shoff = header.e_shnum = 0; });
    std::vector<std::string> copies{whole.substr(0, whole.size() - 1), bare.substr(0, 1000), bare.substr(0, 4200)};
    for (std::size_t length = 4; length < whole.size() - 64; length += length / 5 + 1) {
        copies.push_back(whole.substr(0, length));
        copies.push_back(whole.substr(0, length) + std::string(whole.size() - length, '\0'));
    }
    Machine machine;
    std::vector<std::string> folders;
    for (const std::string& copy : copies)
        machine.install(folders.emplace_back(std::to_string(folders.size())), copy);
    machine.library_path(folders);
    machine.install("usr/lib");
    const SubjectOutput seen = machine.run();
    CHECK(seen["path"] == "~/usr/lib/libcuda.so.1");
    for (const std::string& folder : folders)
        CHECK(seen.outcome("~/" + folder + "/libcuda.so.1") == "damaged");
}

TEST_CASE("a library whose dynamic table is blank from any entry on") {
    // In a file that patchelf has changed, such as conda's drivers, that table comes after the section table.
    std::string library = fake();
    ElfW(Ehdr) header;
    std::memcpy(&header, library.data(), sizeof header);
    ElfW(Phdr) table{};
    for (std::size_t index = 0; table.p_type != PT_DYNAMIC; ++index)
        std::memcpy(&table, &library.at(header.e_phoff + index * sizeof table), sizeof table);

    Machine machine;
    machine.install("usr/lib");
    machine.library_path({"bad"});
    for (std::size_t kept = table.p_filesz; kept > 0;) {
        kept -= sizeof(ElfW(Addr));
        CAPTURE(kept);
        std::memset(&library.at(table.p_offset + kept), 0, sizeof(ElfW(Addr)));
        machine.install("bad", library);
        CHECK(machine.run()["status"] == "ready");
    }
}

TEST_CASE("links that lead to no library") {
    check_link("libcuda.so.535.54.03", "broken_link", "is a broken link to libcuda.so.535.54.03");
    check_link("libcuda.so.1", "broken_link", "is a broken link to libcuda.so.1");
    check_link("two\nlines\x1b[0m\u009b", "broken_link", "two\\x0alines\\x1b[0m\\x9b");
    check_link("\x9b[m\xff\xc3\xa9\xc3 \xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82", "broken_link",
               R"(\x9b[m\xffé\xc3 \xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82)");
    check_link("/dev/null", "not_a_file", "is a device");
}

TEST_CASE("a directory, as a bind mount of a missing file leaves") {
    Machine machine;
    machine.write("bad/libcuda.so.1/file", "");
    check_debris(machine, "not_a_file", "is a directory");
}

TEST_CASE("a named pipe, which would block whoever opens it") {
    Machine machine;
    machine.write("bad/other", "");
    REQUIRE(mkfifo((machine / "bad/libcuda.so.1").c_str(), 0600) == 0);
    check_debris(machine, "not_a_file", "is a named pipe");
}

TEST_CASE("a file that the user may not read") {
    Machine machine;
    REQUIRE(chmod(machine.install("bad").c_str(), 0) == 0);
    check_debris(machine, "unreadable", "cannot be read: Permission denied");
}

TEST_CASE("a folder that the user may not enter is mentioned, but is no evidence of a driver") {
    Machine machine;
    machine.install("closed");
    machine.library_path({"closed"});
    REQUIRE(chmod((machine / "closed").c_str(), 0) == 0);
    const SubjectOutput seen = machine.run({"unprivileged", "probe"});
    chmod((machine / "closed").c_str(), 0700);
    CHECK(seen["status"] == "no_driver");
    CHECK_CONTAINS(seen["advice"], "may not look in ~/closed");
}

TEST_CASE("a library whose dependency is missing, lacks a symbol, or is cut short") {
    const std::string helper = fake({}, "helper");
    check_file(without_symbol(fake({}, "needy"), compiler_name), "load_failed", "libnvidia-ptxjitcompiler.so._");

    Machine lacking;
    lacking.install("bad", fake({}, "needy"));
    lacking.write("bad/" + compiler_name, without_symbol(helper, "helper_tag"));
    check_debris(lacking, "load_failed", "helper_tag");

    Machine cut;
    cut.install("bad", fake({}, "needy"));
    cut.write("bad/" + compiler_name, helper.substr(0, 4200));
    check_debris(cut, "damaged", compiler_name.c_str());
    cut.write("bad/" + compiler_name, helper);
    CHECK(cut.run()["path"] == "~/bad/libcuda.so.1");
}

TEST_CASE("a link to the driver, beside a broken dependency, does not hide the driver itself") {
    Machine machine;
    machine.link("linked/libcuda.so.1", machine.install("good", fake({}, "needy")));
    machine.write("good/" + compiler_name, fake({}, "helper"));
    machine.write("linked/" + compiler_name, fake({}, "helper").substr(0, 4200));
    machine.link("alias", "linked");
    machine.library_path({"linked", "alias", "good"});
    const SubjectOutput seen = machine.run({"preload=" + machine / ("good/" + compiler_name), "probe"});
    CHECK(seen["path"] == "~/good/libcuda.so.1");
    CHECK(seen.outcome("~/alias/libcuda.so.1") == "not listed");
}

TEST_CASE("a sound library that cannot be mapped is not blamed for it" * native) {
    std::string library = fake();
    ElfW(Ehdr) header;
    std::memcpy(&header, library.data(), sizeof header);
    for (std::size_t index = 0; index < header.e_phnum; ++index) {
        char* const place = &library.at(header.e_phoff + index * sizeof(ElfW(Phdr)));
        ElfW(Phdr) segment;
        std::memcpy(&segment, place, sizeof segment);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W))
            segment.p_memsz = std::size_t{1} << 60; // stands for a driver that is larger than the limit
        std::memcpy(place, &segment, sizeof segment);
    }
    const Machine machine;
    machine.install("usr/lib", library);
    CHECK_CONTAINS(machine.run()["advice"], "noexec");
    CHECK_CONTAINS(machine.run({"limit", "probe"})["advice"], "ulimit -v");
}

TEST_CASE("a stub is unloaded, and never started") {
    Machine machine;
    machine.install("bad", fake_stub());
    check_debris(machine, "stub", "is a stub", "stub_library");
    const SubjectOutput seen = machine.run();
    CHECK(seen.times("stub unloaded") == 1);
    CHECK(seen.times("stub init") == 0);
}

TEST_CASE("an old stub, which has no code for it, is known by its folder") {
    Machine machine;
    machine.link("bad/libcuda.so.1", machine.write("stubs/libcuda.so", fake({.version = 0, .version_result = -1})));
    check_debris(machine, "stub", "is a stub", "stub_library");
}

TEST_CASE("a broken driver says more than a stub before it") {
    Machine machine;
    machine.install("stubs", fake_stub());
    machine.install("usr/lib", "");
    machine.library_path({"stubs"});
    CHECK_CONTAINS(machine.run()["summary"], "~/usr/lib/libcuda.so.1 is an empty file");
}
