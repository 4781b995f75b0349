// Fatbins, put together here so that no toolkit is needed.
#include "tests/emulator/driver/fixture.hpp"

namespace {

enum Kind : std::uint16_t { ptx_entry = 1, cubin_entry = 2 };
enum Packing : std::uint64_t { plain = 0, unknown = 0x1000, lz4 = 0x2000, zstd = 0x8000 };

std::string little_endian(std::uint64_t value, std::size_t size) {
    return {reinterpret_cast<const char*>(&value), size};
}

// Each format can hold bytes as they are.
std::string packed(const std::string& bytes, Packing packing) {
    if (packing == lz4)
        return "\xF0" + std::string((bytes.size() - 15) / 255, '\xFF') + little_endian((bytes.size() - 15) % 255, 1) +
               bytes;
    if (packing == zstd)
        return "\x28\xB5\x2F\xFD\xA0" + little_endian(bytes.size(), 4) + little_endian(bytes.size() << 3 | 1, 3) +
               bytes;
    return bytes;
}

std::string entry(Kind kind, unsigned architecture, const std::string& bytes, Packing packing = plain) {
    const std::string payload = packed(bytes + '\0', packing);
    return little_endian(kind, 4) + little_endian(64, 4) + little_endian(payload.size(), 8) +
           little_endian(packing ? payload.size() : 0, 8) + little_endian(7 << 16, 4) + little_endian(architecture, 4) +
           little_endian(0, 8) + little_endian(packing, 8) + little_endian(0, 8) +
           little_endian(packing ? bytes.size() + 1 : 0, 8) + payload;
}

// Machine code that cannot be looked into.
std::string cubin(unsigned architecture) {
    return entry(cubin_entry, architecture, "opaque", unknown);
}

std::string fatbin(const std::string& entries) {
    return "\x50\xED\x55\xBA" + little_endian(1, 2) + little_endian(16, 2) + little_endian(entries.size(), 8) + entries;
}

/// What nvcc leaves in a program that was built with -rdc=true.
struct LinkedProgram {
    explicit LinkedProgram(const std::vector<std::string>& units) {
        for (const std::string& entries : units)
            fatbins.push_back(fatbin(entries));
        fatbins.push_back(fatbin(entry(ptx_entry, 121, Gpu::ptx(".visible .global .u32 __CNPRT_VERSION_NUMBER__;"))));
        for (const std::string& part : fatbins)
            parts.push_back(part.data());
        parts.push_back(nullptr);
        wrapper = {0x466243B1, 2, linked.data(), parts.data()};
    }

    std::string linked = fatbin(cubin(75));
    std::vector<std::string> fatbins;
    std::vector<const void*> parts;
    struct {
        std::uint32_t magic, version;
        const void *fatbin, *parts;
    } wrapper{};
};

std::string unit(const std::string& text) {
    return cubin(75) + entry(ptx_entry, 75, Gpu::ptx(text));
}

// Both units have a static `own` and a weak `common`. Each thing that the kernel reaches gives one digit.
const std::string both_units = ".weak .func (.reg .b32 %r) common() { mov.u32 %r, 1; ret; }";
const std::string caller = Gpu::kernel_text(".param .u64 out", R"(
    call (%r0), common;
    ld.global.u32 %r1, [own];         mad.lo.u32 %r0, %r0, 10, %r1;
    call (%r1), theirs;               mad.lo.u32 %r0, %r0, 10, %r1;
    ld.const.u32 %r1, [digit];        mad.lo.u32 %r0, %r0, 10, %r1;
    ld.global.u64 %d1, [pointer];
    type: .callprototype (.reg .b32 _) _ ();
    call (%r1), %d1, type;            mad.lo.u32 %r0, %r0, 10, %r1;
    ld.param.u64 %d0, [out]; st.u32 [%d0], %r0;)",
                                            both_units + R"(
    .global .u32 own = 2;
    .extern .func (.reg .b32 %r) theirs();
    .extern .const .u32 digit;
    .extern .global .u64 pointer;)");
const std::string callee = both_units + R"(
    .global .u32 own = 3;
    .visible .func (.reg .b32 %r) theirs() { ld.global.u32 %r, [own]; ret; }
    .visible .const .u32 digit = 4;
    .func (.reg .b32 %r) hidden() { mov.u32 %r, 5; ret; }
    .visible .global .u64 pointer = hidden;)";

struct Fatbins : Gpu {
    /// PTX whose kernel stores the architecture that it is listed under.
    static std::string source(unsigned architecture, Packing packing = plain) {
        const std::string body = "ld.param.u64 %d0, [out]; st.u32 [%d0], " + std::to_string(architecture) + ';';
        return entry(ptx_entry, architecture, ptx(kernel_text(".param .u64 out", body)), packing);
    }

    int stored_by(const std::string& image) const {
        const sys::Deviceptr out = word();
        REQUIRE(run(function(make<sys::Module>(cu().ModuleLoadData, image.data()), "k"), 1, 1, out) == 0);
        return read(out);
    }

    void check_packing(Packing packing, bool is_built_in) {
        std::string image = fatbin(source(75, packing));
        if (!is_built_in) {
            OK(ModuleLoadData(&module, image.data()));
            GIVES(not_supported, ModuleGetFunction(&found, module, "k"));
            CHECK_CONTAINS(sim::explanation(), "-compress=false");
            return;
        }
        CHECK(stored_by(image) == 75);
        image.replace(16 + 56, 8, little_endian(20, 8)); // The size that it claims to unpack to.
        GIVES(invalid_image, ModuleLoadData(&module, image.data()));
        image.replace(16 + 56, 8, little_endian(std::uint64_t{1} << 40, 8));
        GIVES(invalid_image, ModuleLoadData(&module, image.data()));
    }

    sys::Module module = nullptr;
    sys::Function found = nullptr;
};

} // namespace

TEST_CASE_FIXTURE(Fatbins, "of a fatbin, the newest PTX that suits the device is run" * simulator) {
    CHECK(stored_by(fatbin(source(52) + source(80) + source(120) + cubin(90))) == 80);
}

TEST_CASE_FIXTURE(Fatbins, "compressed PTX is run, or the error says how to leave it plain" * simulator) {
    check_packing(zstd, HAS_DECOMPRESSORS);
    check_packing(lz4, HAS_DECOMPRESSORS);
}

TEST_CASE_FIXTURE(Fatbins, "a fatbin with no code for the device is refused" * simulator) {
    GIVES(no_binary_for_gpu, ModuleLoadData(&module, fatbin(cubin(80) + cubin(120) + source(120)).data()));
    CHECK_CONTAINS(sim::explanation(), "holds sm_80 and sm_120");
    CHECK_CONTAINS(sim::explanation(), "cannot run on sm_90");
}

TEST_CASE_FIXTURE(Fatbins, "machine code runs only by a stand-in, and the error says how to add PTX" * simulator) {
    const std::string image = fatbin(cubin(90));
    OK(ModuleLoadData(&module, image.data()));
    GIVES(not_supported, ModuleGetFunction(&found, module, "k"));
    CHECK_CONTAINS(sim::explanation(), "-gencode arch=compute_90,code=compute_90");
    sim::register_kernel<int*>("k", [](const sim::Thread&, int* out) { *out = 4; });
    CHECK(stored_by(image) == 4);
    sim::unregister_kernel("k");
}

TEST_CASE_FIXTURE(Fatbins, "a file is read to its end and no further" * simulator) {
    const test::TempDir folder;
    const std::string image = fatbin(source(75));
    OK(ModuleLoad(&module, folder.write("k.fatbin", image).c_str()));
    GIVES(invalid_image, ModuleLoad(&module, folder.write("cut.fatbin", image.substr(0, 90)).c_str()));
    GIVES(file_not_found, ModuleLoad(&module, (folder / "none").c_str()));
}

TEST_CASE_FIXTURE(Fatbins, "the PTX of relocatable fatbins is linked" * simulator_12) {
    const LinkedProgram program({unit(caller), unit(callee)});
    const auto library =
        make<sys::Library>(cu().LibraryLoadData, &program.wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
    const sys::Deviceptr out = word();
    CHECK(run(function(make<sys::Module>(cu().LibraryGetModule, library), "k"), 1, 1, out) == 0);
    CHECK(read(out) == 12345);
    OK(LibraryUnload(library));
}

TEST_CASE_FIXTURE(Fatbins, "linking names what is undefined, defined twice, or has no PTX" * simulator) {
    const LinkedProgram alone({unit(caller)}), twice({unit(caller), unit(callee), unit(callee)}),
        opaque({unit(caller), cubin(90)});
    GIVES(invalid_ptx, ModuleLoadData(&module, &alone.wrapper));
    CHECK_CONTAINS(sim::explanation(), "undefined reference to 'digit'");
    GIVES(invalid_ptx, ModuleLoadData(&module, &twice.wrapper));
    CHECK_CONTAINS(sim::explanation(), "'theirs' is defined twice");
    OK(ModuleLoadData(&module, &opaque.wrapper));
    GIVES(not_supported, ModuleGetFunction(&found, module, "k"));
    CHECK_CONTAINS(sim::explanation(), "-rdc=true, machine code cannot be run");
}
