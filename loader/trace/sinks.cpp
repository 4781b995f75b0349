#include "loader/trace/sinks.hpp"

#include "loader/core/os.hpp"
#include "loader/trace/format.hpp"
#include "loader/trace/system.hpp"
#include "support/environment/settings.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <new>

namespace latecu::detail {
namespace {

void report_lost_call() noexcept {
    std::fputs("latecu: LATECU_TRACE: out of memory, so a call is missing\n", stderr);
}

class LogSink final : public trace::Sink {
public:
    void record(const trace::Call& call) noexcept override try {
        print_line(to_string(call));
    } catch (const std::bad_alloc&) {
        report_lost_call();
    }
};

/// Writes the Trace Event Format. Each event goes over the closing brackets and brings new ones, in one unbuffered
/// write, so the file is whole after exit, _exit and a crash alike.
class TimelineSink final : public trace::Sink {
public:
    explicit TimelineSink(std::string_view path) : path_(path) {}

    void record(const trace::Call& call) noexcept override try {
        if (process_ != os::process_id())
            start();
        if (file_.is_open())
            append(event(call));
    } catch (const std::bad_alloc&) {
        report_lost_call();
    }

private:
    static constexpr std::string_view closing = "\n]}\n";
    static constexpr std::size_t extension_size = std::string_view(".json").size();

    /// Children inherit the variable, and plugins each read it: whoever finds the file taken moves on to NAME.2.json.
    void start() {
        process_ = os::process_id();
        file_.close();
        TraceFile::Opened opened = TraceFile::Opened::taken;
        while (opened == TraceFile::Opened::taken) {
            name_ = path_;
            if (++number_ > 1)
                name_.insert(name_.size() - extension_size, text(".{}", number_));
            opened = file_.open(name_);
        }
        if (opened == TraceFile::Opened::failed)
            return report_write_error();
        end_ = 0;
        append(text("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                    R"({{"name":"process_name","ph":"M","pid":{},"args":{{"name":"CUDA driver calls"}}}})",
                    process_));
    }

    std::string event(const trace::Call& call) const {
        std::string json =
            text(",\n"
                 R"({{"name":"{}","cat":"cuda","ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"args":{{)",
                 call.function, process_, call.thread, microseconds(call.start_ns), microseconds(call.duration_ns));
        for (const trace::Argument& argument : call.arguments)
            json += text(R"("{}":{},)", argument.name, quoted(to_string(argument)));
        if (call.output)
            json += text(R"("*{}":{},)", call.arguments.front().name, quoted(to_string(*call.output)));
        return json += text(R"("returned":"{}"}}}})", result_text(call.result));
    }

    void append(std::string json) {
        const std::size_t size = json.size();
        if (file_.write_at(end_, json.append(closing))) {
            end_ += size;
            return;
        }
        // The disk is full, most likely. The space that the last brackets took is still ours, so put them back.
        report_write_error();
        if (end_ != 0 && file_.write_at(end_, closing))
            file_.truncate(end_ + closing.size());
        file_.close();
    }

    void report_write_error() const {
        const std::string reason = TraceFile::last_error();
        print_line(text("LATECU_TRACE: cannot write {}: {}", printable(name_), reason));
    }

    std::string path_;
    std::string name_; ///< `path_`, with this writer's number.
    int number_ = 0;
    long process_ = 0;
    TraceFile file_;
    std::uint64_t end_ = 0; ///< Where the closing brackets begin.
};

} // namespace

trace::Sink* sink_for_setting(std::string_view setting) {
    const std::optional<TraceOutput> output = trace_setting.parse(setting);
    if (setting.empty() || output == TraceOutput::none)
        return nullptr;
    if (output == TraceOutput::standard_error) {
        static constinit LogSink log;
        return &log;
    }
    if (output == TraceOutput::json_file) {
        alignas(TimelineSink) static unsigned char storage[sizeof(TimelineSink)];
        return new (storage) TimelineSink(setting);
    }
    print_line(text("LATECU_TRACE: \"{}\" is neither 1 nor a file name that ends in .json", printable(setting)));
    return nullptr;
}

} // namespace latecu::detail
