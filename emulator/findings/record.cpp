// A record is the entry's members in order: numbers, quoted strings, and lists that start with their length.
#include "emulator/findings/record.hpp"

#include <iomanip>
#include <sstream>

namespace latecu::findings {
namespace {

// Each of these serves both directions, so the two cannot come to differ.
template <class Archive, class F>
void visit_frame(Archive& archive, F& frame) {
    archive(frame.function)(frame.file)(frame.line)(frame.position);
}

template <class Archive, class S>
void visit_side(Archive& archive, S& side) {
    archive(side.label)(side.kernel)(side.is_context);
    for (auto* frames : {&side.kernel_frames, &side.host_frames})
        archive.list(*frames, [&](auto& frame) { visit_frame(archive, frame); });
}

template <class Archive, class E>
void visit_entry(Archive& archive, E& entry) {
    archive(entry.kind)(entry.program)(entry.message)(entry.count)(entry.is_suppressed);
    archive.list(entry.sides, [&](auto& side) { visit_side(archive, side); });
}

struct Writer {
    Writer& operator()(const std::string& text) {
        out << std::quoted(text) << ' ';
        return *this;
    }
    Writer& operator()(std::uint64_t number) {
        out << std::to_string(number) << ' '; // The stream would group the digits as the program's locale does.
        return *this;
    }
    Writer& operator()(Kind kind) { return (*this)(static_cast<std::uint64_t>(kind)); }

    template <class T, class Visit>
    void list(const std::vector<T>& items, Visit visit) {
        (*this)(items.size());
        for (const T& item : items)
            visit(item);
    }

    std::ostringstream out;
};

struct Reader {
    Reader& operator()(std::string& text) {
        in >> std::quoted(text);
        return *this;
    }
    template <class Number>
    Reader& operator()(Number& number) {
        in >> number;
        return *this;
    }
    Reader& operator()(Kind& kind) {
        if (std::size_t index = 0; in >> index && index < kinds.size())
            kind = kinds[index].kind;
        else
            in.setstate(std::ios::failbit);
        return *this;
    }

    template <class T, class Visit>
    void list(std::vector<T>& items, Visit visit) {
        std::size_t count = 0;
        for (in >> count; in && items.size() < count;)
            visit(items.emplace_back());
    }

    std::istringstream in;
};

} // namespace

std::string record_of(const Entry& entry) {
    Writer writer;
    visit_entry(writer, entry);
    return writer.out.str();
}

std::optional<Entry> parse_record(const std::string& record) {
    Reader reader{std::istringstream(record)};
    Entry entry;
    visit_entry(reader, entry);
    return reader.in ? std::optional(std::move(entry)) : std::nullopt;
}

} // namespace latecu::findings
