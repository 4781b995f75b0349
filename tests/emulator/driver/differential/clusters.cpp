// Thread-block clusters: which launches are allowed, the occupancy queries, and what a kernel sees of its cluster.
#include "question.hpp"

#include <optional>

namespace differential {
namespace {

struct Size {
    unsigned x = 1, y = 1, z = 1;
};

// A kernel of one-dimensional blocks. %rank and %size are of its cluster, %t is the thread, %cell the address of the
// thread's word of `cells`, and %out that of 16 words for the block.
sys::Function kernel(const std::string& body, const std::string& directives = "") {
    const std::string text = R"(
        .version 8.1
        .target sm_90
        .address_size 64
        .visible .entry k(.param .u64 words) )" +
                             directives + R"( {
            .shared .align 16 .u32 cells[64]; .shared .align 8 .b64 gate;
            .reg .pred %p; .reg .b32 %r<4>, %t, %rank, %size, %next, %cell; .reg .b64 %d<3>, %out;
            mov.u32 %r0, %ctaid.z; mov.u32 %r1, %nctaid.y; mov.u32 %r2, %ctaid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
            mov.u32 %r1, %nctaid.x; mov.u32 %r2, %ctaid.x; mad.lo.u32 %r0, %r0, %r1, %r2;
            ld.param.u64 %out, [words]; mad.wide.u32 %out, %r0, 64, %out;
            mov.u32 %t, %tid.x; mov.u32 %rank, %cluster_ctarank; mov.u32 %size, %cluster_nctarank;
            add.u32 %next, %rank, 1; rem.u32 %next, %next, %size;
            mov.u32 %cell, cells; mad.lo.u32 %cell, %t, 4, %cell;
        )" + body + "ret; }";
    return make(cu().ModuleGetFunction, Rig::new_module(text.c_str()), "k");
}

struct Config {
    Config(Size grid, std::optional<Size> cluster, unsigned threads = 1, unsigned shared_bytes = 0)
        : config{grid.x, grid.y, grid.z, threads, 1, 1, shared_bytes, nullptr, &attribute, cluster ? 1U : 0U} {
        attribute.id = sys::launch_attribute_cluster_dimension;
        if (cluster)
            attribute.value.clusterDim = {cluster->x, cluster->y, cluster->z};
    }
    Config(const Config&) = delete;
    Config& operator=(const Config&) = delete;

    sys::Result launch(sys::Function function, Rig& rig) const {
        void* arguments[] = {&rig.words};
        MUST(MemsetD8_v2(rig.words, 0, 4096));
        return cu().LaunchKernelEx(&config, function, arguments, nullptr);
    }

    sys::LaunchAttribute attribute{};
    sys::LaunchConfig config;
};

/// The first `count` words that each of some blocks has stored.
std::string stored(Rig& rig, sys::Function function, const Config& config, std::initializer_list<unsigned> blocks,
                   unsigned count) {
    must(config.launch(function, rig), "the launch");
    Answer answer;
    for (const unsigned block : blocks) {
        answer << "|";
        for (unsigned word = 0; word < count; ++word)
            answer << Rig::read_word(rig.words + 64 * block + 4 * word);
    }
    return answer;
}

std::string store(unsigned word, const std::string& value) {
    return "st.u32 [%out + " + std::to_string(4 * word) + "], " + value + ';';
}

std::string store_predicate(unsigned word) {
    return "selp.u32 %r3, 1, 0, %p;" + store(word, "%r3");
}

sys::Function register_reader(const std::string& directives = "") {
    std::string body =
        "mov.pred %p, %is_explicit_cluster;" + store_predicate(0) + store(1, "%rank") + store(2, "%size");
    unsigned word = 3;
    for (const std::string name : {"%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid"})
        for (const char* component : {".x;", ".y;", ".z;"})
            body.append("mov.u32 %r0, ").append(name).append(component).append(store(word++, "%r0"));
    return kernel(body + "mov.u32 %r0, gate; mov.u32 %r0, %aggr_smem_size;" + store(word, "%r0"), directives);
}

const std::string cluster_sync = "barrier.cluster.arrive; barrier.cluster.wait;";

/// What two clusters of four blocks store.
Question in_clusters(const char* name, const std::string& body, unsigned threads, unsigned words) {
    return {name, [=](Rig& rig) { return stored(rig, kernel(body), Config({8}, Size{4}, threads), {0, 3, 6}, words); }};
}

std::string shapes_allowed(Rig& rig, sys::Function function) {
    Answer answer;
    answer << Config({48}, {}).launch(function, rig) << Config({5}, {}).launch(function, rig);
    for (const Size cluster : {Size{0, 0, 0}, {2, 0, 0}, {1}, {2}, {3}, {4}, {5}, {8}, {12}, {16}, {24}, {1, 2}})
        answer << Config({48}, cluster).launch(function, rig);
    return answer;
}

std::string occupancy(sys::Function function) {
    Answer answer;
    const auto ask = [&](const Config& config) {
        int size = -1, clusters = -1;
        answer << "|" << cu().OccupancyMaxPotentialClusterSize(&size, function, &config.config) << size
               << cu().OccupancyMaxActiveClusters(&clusters, function, &config.config)
               << (clusters > 0 ? "some" : std::to_string(clusters));
    };
    ask(Config({48}, {}, 32));
    for (const unsigned size : {1, 2, 5, 8, 16})
        ask(Config({48}, Size{size}, 32));
    ask(Config({48}, Size{2}, 32, 100 << 10));
    ask(Config({48}, Size{2}, 2048));
    ask(Config({0}, Size{2}, 32));
    return answer;
}

std::string attributes(sys::Function function) {
    Answer answer;
    for (int which = sys::func_attribute_cluster_size_must_be_set;
         which <= sys::func_attribute_cluster_scheduling_policy_preference; ++which)
        answer << make(cu().FuncGetAttribute, static_cast<sys::FunctionAttribute>(which), function);
    return answer;
}

void add_rules(Questions& all, const std::string& name, const std::string& directives,
               const std::vector<std::pair<sys::FunctionAttribute, int>>& settings = {}) {
    const auto ask = [&](const char* what, const std::function<std::string(Rig&, sys::Function)>& question) {
        all.push_back({what + name, [=](Rig& rig) -> std::string {
                           const sys::Function function = kernel("", directives);
                           Answer answer;
                           for (const auto& setting : settings)
                               answer << cu().FuncSetAttribute(function, setting.first, setting.second);
                           return answer << "then" << question(rig, function);
                       }});
    };
    ask("launches of ", shapes_allowed);
    ask("occupancy of ", [](Rig&, sys::Function function) { return occupancy(function); });
    ask("attributes of ", [](Rig&, sys::Function function) { return attributes(function); });
}

void add_kernels(Questions& all) {
    all.push_back({"registers in three dimensions", [](Rig& rig) {
                       return stored(rig, register_reader(), Config({4, 4, 4}, Size{2, 2, 2}), {0, 7, 25, 46, 63}, 16);
                   }});
    all.push_back({"registers with no cluster", [](Rig& rig) {
                       return stored(rig, register_reader(), Config({3, 2}, {}), {0, 5}, 16);
                   }});
    all.push_back({"registers in clusters of one",
                   [](Rig& rig) { return stored(rig, register_reader(), Config({3}, Size{1}), {2}, 16); }});
    all.push_back({"registers in a required cluster", [](Rig& rig) {
                       return stored(rig, register_reader(".reqnctapercluster 3"), Config({6}, {}), {4}, 16);
                   }});
    all.push_back(in_clusters(
        "addresses",
        store(0, "%cell") + "mapa.shared::cluster.u32 %r0, %cell, %next;" + store(1, "%r0") +
            "getctarank.shared::cluster.u32 %r1, %r0;" + store(2, "%r1") +
            "cvta.shared.u64 %d0, cells; getctarank.u64 %r1, %d0;" + store(3, "%r1") +
            "mapa.u64 %d1, %d0, %next; getctarank.u64 %r1, %d1;" + store(4, "%r1") + "isspacep.shared %p, %d1;" +
            store_predicate(5) + "isspacep.shared::cluster %p, %d1;" + store_predicate(6) + "isspacep.global %p, %d1;" +
            store_predicate(7) + "cvta.to.shared::cluster.u64 %d2, %d1; cvt.u32.u64 %r1, %d2;" + store(8, "%r1") +
            "mapa.u64 %d1, %d1, %rank; setp.eq.u64 %p, %d0, %d1;" + store_predicate(9) + "isspacep.shared %p, %d1;" +
            store_predicate(10),
        1, 11));
    all.push_back(in_clusters("loads and stores",
                              "mad.lo.u32 %r0, %rank, 100, %t; mapa.shared::cluster.u32 %r1, %cell, %next;" +
                                  cluster_sync + "st.shared::cluster.u32 [%r1], %r0;" + cluster_sync +
                                  "ld.shared.u32 %r0, [cells + 8]; cvta.shared.u64 %d0, cells; mapa.u64 %d0, %d0, 2;"
                                  "ld.u32 %r1, [%d0 + 252];" +
                                  store(0, "%r0") + store(1, "%r1") + cluster_sync,
                              64, 2));
    all.push_back(in_clusters("atomics, each lane in another block",
                              "st.shared.u32 [%cell], 0; rem.u32 %r0, %t, %size; mov.u32 %r1, cells;"
                              "mapa.shared::cluster.u32 %r1, %r1, %r0;"
                              "cvta.shared.u64 %d0, cells; mapa.u64 %d0, %d0, %r0;" +
                                  cluster_sync +
                                  "red.shared::cluster.add.u32 [%r1], %t; atom.max.u32 %r0, [%d0 + 4], %t;" +
                                  cluster_sync + "ld.shared.v2.u32 {%r0, %r1}, [cells]; st.v2.u32 [%out], {%r0, %r1};",
                              64, 2));
    all.push_back(in_clusters("a pointer to a block's own memory, used by another",
                              "cvta.shared.u64 %d0, cells; st.shared.u64 [gate], %d0; st.shared.u32 [cells], %rank;" +
                                  cluster_sync +
                                  "cvta.shared.u64 %d1, gate; mapa.u64 %d1, %d1, %next; ld.u64 %d1, [%d1];"
                                  "ld.u32 %r0, [%d1];" +
                                  store(0, "%r0") + cluster_sync,
                              1, 1));
    all.push_back(in_clusters("a barrier that some threads have left",
                              "setp.ge.u32 %p, %t, 32; @%p ret; setp.eq.u32 %p, %rank, 3; @%p ret;" + cluster_sync +
                                  cluster_sync + store(0, "%size"),
                              64, 1));

    const std::string to_next = "mbarrier.init.shared.b64 [gate], 1; mov.u32 %r0, gate;"
                                "mapa.shared::cluster.u32 %r0, %r0, %next; mapa.shared::cluster.u32 %r1, %cell, %next;"
                                "st.shared.u32 [cells], 7; st.shared.u32 [cells + 16], %rank; fence.proxy.async;" +
                                cluster_sync;
    const std::string await =
        "again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p, [gate], 0; @!%p bra again;"
        "ld.shared.u32 %r0, [cells];" +
        store(0, "%r0") + cluster_sync;
    const auto by_mbarrier = [&](const char* name, const char* send) {
        all.push_back(in_clusters(name, to_next + send + await, 1, 1));
    };
    by_mbarrier("an arrival at another block's mbarrier",
                "st.shared::cluster.u32 [%r1], %rank; mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r0];");
    by_mbarrier("st.async", "mbarrier.arrive.expect_tx.shared.b64 _, [gate], 8;"
                            "st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%r1], {%rank, %t}, [%r0];");
    by_mbarrier("red.async",
                "mbarrier.arrive.expect_tx.shared.b64 _, [gate], 4;"
                "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r1], %rank, [%r0];");
    by_mbarrier(
        "a bulk copy to another block",
        "mbarrier.arrive.expect_tx.shared.b64 _, [gate], 16;"
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r1], [cells + 16], 16, [%r0];");
}

} // namespace

Questions cluster_questions() {
    constexpr auto width = sys::func_attribute_required_cluster_width,
                   height = sys::func_attribute_required_cluster_height,
                   depth = sys::func_attribute_required_cluster_depth,
                   non_portable = sys::func_attribute_non_portable_cluster_size_allowed;
    Questions all;
    add_rules(all, "a plain kernel", "");
    add_rules(all, ".explicitcluster", ".explicitcluster");
    add_rules(all, ".reqnctapercluster", ".reqnctapercluster 2");
    add_rules(all, "both directives", ".explicitcluster .reqnctapercluster 2, 1, 1");
    add_rules(all, ".maxclusterrank", ".maxclusterrank 4");
    add_rules(all, "a kernel that need not be portable", "", {{non_portable, 1}});
    add_rules(all, "a kernel whose cluster is set", "", {{width, 2}, {height, 1}, {depth, 1}});
    add_rules(all, "a kernel whose cluster's width alone is set", "", {{width, 2}});
    add_rules(all, "a kernel whose required cluster is set again", ".reqnctapercluster 2", {{width, 4}, {height, 1}});
    add_rules(all, "a kernel with wrong settings", "",
              {{sys::func_attribute_cluster_size_must_be_set, 1},
               {width, -1},
               {sys::func_attribute_cluster_scheduling_policy_preference, 3}});
    add_kernels(all);
    return all;
}

} // namespace differential
