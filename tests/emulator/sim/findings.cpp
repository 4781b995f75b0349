// What becomes of a finding: going on past it, its count, suppressions and SARIF. tests/tools/run has the call stacks.
#include "tests/emulator/driver/fixture.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>

namespace {

struct Mistaken : Gpu {
    ~Mistaken() { sim::set_checks(before); }

    /// A kernel whose two threads race, on a line of a file.
    static sys::Function racer(const char* name, const std::string& file, int line = 7) {
        return function(load(".file 1 \"" + file + "\"\n.entry " + name +
                             "() { .reg .b32 %r; .shared .u32 cell;\n.loc 1 " + std::to_string(line) +
                             " 1\nmov.u32 %r, %tid.x; st.shared.u32 [cell], %r; ret; }"),
                        name);
    }

    void overrun() const { run(kernel(".param .u64 at", "ld.param.u64 %d0, [at]; st.u32 [%d0+4], 0;"), 1, 1, word()); }

    sim::Checks before = sim::checks();
};

/// Runs a child that is a test below. Variables that are not given turn on `races` and keep going.
test::Finished run_child(const char* name, test::Environment environment) {
    environment.insert({{"LATECU_SIM_CHECK", "races"}, {"LATECU_SIM_KEEP_GOING", "1"}});
    return test::run({test::own_path(), "--no-skip", std::string("--test-case=") + name}, environment);
}

/// Which of the kernels of "two races" are reported under these suppressions.
std::string reported_under(const std::string& rules) {
    const test::TempDir folder;
    const std::string errors = run_child("two races", {{"LATECU_SIM_SUPPRESSIONS", folder.write("rules", rules)}}).err;
    CHECK(errors.find("ignored") == std::string::npos);
    const auto has = [&](const char* part) { return errors.find(part) != std::string::npos; };
    return std::string(has("kernel 'img::blur") ? "blur " : "") + (has("kernel 'sum") ? "sum " : "");
}

nlohmann::json results_in(const std::string& file) {
    return nlohmann::json::parse(test::read_file(file)).at("runs").at(0).at("results");
}

} // namespace

#define MISTAKEN_TEST(...) TEST_CASE_FIXTURE(Mistaken, __VA_ARGS__* simulator)

MISTAKEN_TEST("with keep_going a finding is no error, and each place is listed once with its count") {
    sim::set_checks({.races = true, .keep_going = true});
    sim::take_findings();
    CHECK(run(racer("first", "a.cu"), 1, 2) == 0);
    const std::uint64_t each = sim::take_findings().at(0).count;
    for (const int line : {7, 8, 7, 7})
        CHECK(run(racer("first", "a.cu", line), 1, 2) == 0);

    const std::vector<sim::Finding> found = sim::take_findings();
    REQUIRE(found.size() == 2);
    CHECK(found[0].kind == "races");
    CHECK_CONTAINS(found[0].text, "\n        first at a.cu:7");
    CHECK(found[0].count == 3 * each);
    CHECK_CONTAINS(found[1].text, "a.cu:8");
    CHECK(found[1].count == each);
    CHECK(sim::take_findings().empty());
}

MISTAKEN_TEST("a fault is an error even with keep_going") {
    sim::set_checks({.races = true, .keep_going = true});
    sim::take_findings();
    overrun();
    GIVES(illegal_address, CtxSynchronize());
    const std::vector<sim::Finding> found = sim::take_findings();
    REQUIRE(found.size() == 1);
    CHECK(found[0].kind == "faults");
    CHECK_CONTAINS(found[0].text, "-lineinfo");
}

MISTAKEN_TEST("without keep_going a finding is an error each time") {
    sim::set_checks({.races = true});
    for (int turn = 0; turn < 2; ++turn) {
        CHECK(run(racer("again", "a.cu"), 1, 2) == sys::error_launch_failed);
        CHECK_CONTAINS(sim::explanation(), "kernel 'again' at a.cu:7");
        sim::clear_fault();
    }
}

// The child processes of the tests that follow.

TEST_CASE_FIXTURE(Mistaken, "two races" * doctest::skip()) {
    std::printf("blur %d\n", run(racer("_ZN3img4blurIfLi3EEEvv", "/opt/third party/déjà/blur.cuh"), 1, 2));
    std::printf("sum %d\n", run(racer("sum", "src/sum.cu"), 1, 2));
}

TEST_CASE_FIXTURE(Mistaken, "a race and a sudden end" * doctest::skip()) {
    run(racer("sum", "src/sum.cu"), 1, 2);
    std::_Exit(0);
}

TEST_CASE_FIXTURE(Mistaken, "an overrun" * doctest::skip()) {
    overrun();
    std::printf("result %d\n", cu().CtxSynchronize());
}

TEST_CASE("LATECU_SIM_KEEP_GOING gives every finding, and a summary" * simulator) {
    const test::Finished all = run_child("two races", {});
    CHECK_CONTAINS(all.out, "sum 0");
    CHECK_CONTAINS(all.err, "latecu-sim: kernel 'img::blur<float, 3>()'");
    CHECK_CONTAINS(all.err, "latecu-sim: kernel 'sum'");
    CHECK_CONTAINS(all.err, "latecu-sim: summary: 2 findings");
    CHECK_CONTAINS(all.err, ": sum at src/sum.cu:7");
    CHECK_CONTAINS(run_child("two races", {{"LATECU_SIM_KEEP_GOING", "maybe"}}).err, "=maybe was ignored: 1 or 0");
}

TEST_CASE("LATECU_SIM_BREAK is harmless without a debugger" * simulator) {
    CHECK_CONTAINS(run_child("two races", {{"LATECU_SIM_BREAK", "1"}}).out, "sum 0");
}

TEST_CASE("suppressions go by kind, kernel, function and file" * simulator) {
    CHECK(reported_under("races\n").empty());
    CHECK(reported_under("init, streams\nleaks kernel=sum") == "blur sum ");
    CHECK(reported_under("all kernel=blur") == "sum ");
    CHECK(reported_under("races kernel=img::blur<float,3> file=third party/") == "sum ");
    CHECK(reported_under("races kernel=blu\nraces kernel=lur\nraces kernel=float\nraces file=um.cu") == "blur sum ");
    CHECK(reported_under("races kernel=sum file=*.cuh") == "blur sum ");
    CHECK(reported_under("races function=s*m") == "blur ");
    CHECK(reported_under("races file=déjà\\*.cuh") == "sum ");
}

TEST_CASE("a file of suppressions may be saved in any of the usual ways" * simulator) {
    CHECK(reported_under("\xEF\xBB\xBF  RACES \t Kernel = \"sum\"  # Ours.\r\n\r\n# The end.") == "blur ");
}

TEST_CASE("a suppressed finding is counted, and is no error unless it is a fault" * simulator) {
    const test::TempDir folder;
    test::Environment environment{{"LATECU_SIM_SUPPRESSIONS", folder.write("rules", "all file=blur.cuh\nfaults")},
                                  {"LATECU_SIM_KEEP_GOING", "0"}};
    const test::Finished races = run_child("two races", environment);
    CHECK_CONTAINS(races.out, "blur 0");
    CHECK_CONTAINS(races.out, "sum 719");
    CHECK_CONTAINS(races.err, "summary: 1 finding, and 1 suppressed");
    const test::Finished fault = run_child("an overrun", environment);
    CHECK_CONTAINS(fault.out, "result 700");
    CHECK_CONTAINS(fault.err, "summary: 0 findings, and 1 suppressed");
}

TEST_CASE("a bad file of suppressions is named with its line, and suppresses nothing" * simulator) {
    const test::TempDir folder;
    const auto errors_for = [](const std::string& file) {
        return run_child("two races", {{"LATECU_SIM_SUPPRESSIONS", file}}).err;
    };
    const std::string errors = errors_for(folder.write("rules", "races\n\nrace:sum\n"));
    CHECK_CONTAINS(errors, "was ignored: line 3: a rule starts with races, ");
    CHECK_CONTAINS(errors, "summary: 2 findings");
    CHECK_CONTAINS(errors_for(folder.write("rules", "kernel=sum")), "line 1: a rule starts with");
    CHECK_CONTAINS(errors_for(folder.write("rules", "races kernal=sum")), "line 1: kernel=, function= or file= was");
    CHECK_CONTAINS(errors_for(folder.write("rules", "races file= kernel=sum")), "line 1: 'file=' has no pattern");
    CHECK_CONTAINS(errors_for(folder.write("rules", "races file=a file=b")), "line 1: 'file=' is given twice");
    CHECK_CONTAINS(errors_for(folder.write("rules", std::string("\xFF\xFEr\0", 4))), "save it as UTF-8");
    CHECK_CONTAINS(errors_for(folder / "missing"), "missing was ignored: ");
}

TEST_CASE("processes add to one SARIF file, however they end" * simulator) {
    const test::TempDir folder;
    const test::Environment environment{{"LATECU_SIM_SARIF", folder / "findings.sarif"}};
    run_child("a race and a sudden end", environment);
    const nlohmann::json first = results_in(folder / "findings.sarif");
    REQUIRE(first.size() == 1);
    CHECK(first[0]["ruleId"] == "races");
    const nlohmann::json& place = first[0]["locations"][0]["physicalLocation"];
    CHECK(place["artifactLocation"]["uri"] == "src/sum.cu");
    CHECK(place["region"]["startLine"] == 7);

    run_child("two races", environment);
    const nlohmann::json both = results_in(folder / "findings.sarif");
    REQUIRE(both.size() == 2);
    CHECK(both[0]["occurrenceCount"] == 2 * first[0]["occurrenceCount"].get<int>());
    CHECK_CONTAINS(both[1]["stacks"].dump(), "/opt/third%20party/d%C3%A9j%C3%A0/blur.cuh");
}

TEST_CASE("a file that is not latecu's SARIF is left as it is" * simulator) {
    const test::TempDir folder;
    const std::string file = folder.write("notes.txt", "Mine.");
    CHECK_CONTAINS(run_child("two races", {{"LATECU_SIM_SARIF", file}}).err, "was ignored: it holds something other");
    CHECK(test::read_file(file) == "Mine.");
}
