#include "../example.hpp"
#include "rows.hpp"

#include <latecu/latecu.hpp>

#include <fmt/format.h>

namespace bench {
namespace {

/// Adds ones to a block's worth of sums.
class Counter {
public:
    explicit Counter(latecu::ContextRef device)
        : stream_(device), ones_(device, std::vector<float>(size, 1)), sums_(device, std::vector<float>(size, 0)) {}

    using Add = latecu::Kernel<const float*, const float*, float*, std::size_t>;
    void launch(const Add& add) {
        stream_.launch(add, latecu::cover(size), ones_, sums_, sums_, size);
        ++launches_;
    }
    void wait() const { stream_.synchronize(); }
    void check(const std::string& what) const {
        std::vector<float> sums(size);
        latecu::copy(sums_, sums);
        verify(sums == std::vector(size, static_cast<float>(launches_)), what);
    }

private:
    static constexpr std::size_t size = 256;
    latecu::Stream stream_;
    latecu::DeviceBuffer<float> ones_, sums_;
    int launches_ = 0;
};

Counter::Add add_from(const latecu::Module& module) {
    return module.kernel<const float*, const float*, float*, std::size_t>("add");
}

Row launch_row(latecu::ContextRef device, const std::string& name, bool waits_for_each, bool is_quick) {
    const Counter::Add add = add_from(latecu::Module(device, add_kernel_ptx()));
    const int launches = is_quick ? 10 : 1000;
    Counter counter(device);
    const auto launch_all = [&] {
        for (int left = launches; left-- != 0;) {
            counter.launch(add);
            if (waits_for_each || left == 0)
                counter.wait();
        }
    };
    Row row = measure({name, "us"}, {{"latecu", [&] { return seconds(launch_all) * 1e6 / launches; }}},
                      {.timed = 11, .warm_up = 1});
    counter.check(name);
    return row;
}

// The example's kernel, and then copies of it under other names.
std::string megabyte_of_ptx() {
    std::string text = add_kernel_ptx();
    const std::string rest = text.substr(text.find('(', text.find(".entry")));
    while (text.size() < 1'000'000)
        text += fmt::format(".visible .entry add_{}{}", text.size(), rest);
    return text;
}

Row loading_row(latecu::ContextRef device, bool is_quick) {
    const std::string name = "Load 1 MB of PTX, and run one of its kernels", text = megabyte_of_ptx();
    Counter counter(device);
    const auto load = [&] {
        latecu::Module module;
        return 1e3 * seconds([&] {
                   module = latecu::Module(device, text);
                   counter.launch(add_from(module));
                   counter.wait();
               });
    };
    Row row = measure({name, "ms"}, {{"latecu", load}}, {.timed = is_quick ? 1 : 9});
    counter.check(name);
    return row;
}

} // namespace

Rows overhead_rows(latecu::ContextRef device, bool is_quick) {
    return {launch_row(device, "A small launch, and waiting for it", true, is_quick),
            launch_row(device, "A small launch in a long queue", false, is_quick), loading_row(device, is_quick)};
}

} // namespace bench
