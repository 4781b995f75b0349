// Reads the symbols of PTX and cubins, and matches names against them.
#include "api/kernel/symbol_table.hpp"

#include "support/image/cubin.hpp"
#include "support/image/ptx_text.hpp"

#include <latecu/detail/publish.hpp>

#include <algorithm>
#include <memory>
#include <numeric>

namespace latecu::detail {
namespace {

std::size_t index_of(SymbolKind kind) {
    return static_cast<std::size_t>(kind);
}

/// The types that begin with ".b" are only bits, and tell nothing.
Scalar scalar_of_ptx(std::string_view type) {
    constexpr std::string_view types[] = {".s8", ".u8", ".s16", ".u16", ".s32", ".u32", ".s64", ".u64", ".f32", ".f64"};
    const auto* const found = std::find(std::begin(types), std::end(types), type);
    return found != std::end(types) ? static_cast<Scalar>(static_cast<int>(Scalar::i8) + (found - types))
                                    : Scalar::other;
}

/// Reads a kernel's list of parameters, from just after its opening bracket.
std::vector<Scalar> read_parameters(PtxTokenizer& words) {
    std::vector<Scalar> parameters;
    for (std::string_view word = words.next(); !word.empty() && word[0] != ')'; word = words.next()) {
        if (word.starts_with(".param"))
            parameters.push_back(scalar_of_ptx(word.substr(6)));
        else if (!parameters.empty() && (word[0] == '[' || (word[0] == '.' && scalar_of_ptx(word) != Scalar::other)))
            parameters.back() = scalar_of_ptx(word);
    }
    return parameters;
}

/// How many letters must be added, removed or changed. Long names are judged by their start.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    constexpr std::size_t longest = 100;
    to = to.substr(0, longest);
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from.substr(0, longest)) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t changed = diagonal + (letter != to[at - 1] ? 1 : 0);
            diagonal = row[at];
            row[at] = std::min({changed, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

SymbolTable::SymbolTable(std::span<const CodeObject> code) {
    for (const CodeObject& piece : code) {
        if (piece.compression != Compression::none)
            continue;
        if (piece.kind == CodeKind::ptx)
            read_ptx(piece.bytes);
        if (piece.kind != CodeKind::cubin)
            continue;
        const Cubin cubin(piece.bytes);
        for (const CubinSymbol& symbol : cubin.symbols()) {
            const bool is_kernel = symbol.kind == CubinSymbol::Kind::kernel;
            if (symbol.is_defined && (is_kernel || symbol.kind == CubinSymbol::Kind::variable))
                symbols_[index_of(is_kernel ? SymbolKind::kernel : SymbolKind::variable)][std::string(symbol.name)];
        }
    }
}

SymbolTable::SymbolTable(const std::vector<std::string>& kernels) {
    for (const std::string& kernel : kernels)
        symbols_[index_of(SymbolKind::kernel)][kernel];
}

SymbolTable::~SymbolTable() {
    for (const ByCppName* const index : demangled_)
        delete index;
}

void SymbolTable::read_ptx(std::string_view ptx) {
    PtxTokenizer words(ptx);
    int depth = 0;
    bool is_in_variable = false;
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
        depth += word[0] == '{' || word[0] == '(' ? 1 : word[0] == '}' || word[0] == ')' ? -1 : 0;
        if (depth != 0)
            continue;
        if (word == ".entry") {
            std::vector<Scalar>& parameters = symbols_[index_of(SymbolKind::kernel)][std::string(words.next())];
            if (PtxTokenizer list = words; list.next() == "(")
                parameters = read_parameters(list);
        } else if (word == ".global" || word == ".const") {
            is_in_variable = true;
        } else if (is_in_variable && word[0] != '.' && word != ")" && (word[0] < '0' || word[0] > '9')) {
            symbols_[index_of(SymbolKind::variable)][std::string(word)];
            is_in_variable = false;
        }
    }
}

const SymbolTable::ByCppName& SymbolTable::demangled(SymbolKind kind) const {
    auto& slot = demangled_[index_of(kind)];
    if (const ByCppName* const known = slot)
        return *known;
    auto all = std::make_unique<ByCppName>();
    for (const auto& [symbol, parameters] : symbols_[index_of(kind)]) {
        const CppName name(demangle(symbol));
        all->emplace(name.name, Demangled{name, &symbol});
    }
    return *publish(slot, all.release(), std::default_delete<const ByCppName>());
}

std::vector<std::string> SymbolTable::matches(SymbolKind kind, const std::string& name) const {
    if (symbols_[index_of(kind)].contains(name))
        return {name};
    const CppName wanted(name);
    std::vector<std::string> symbols;
    for (auto [at, end] = demangled(kind).equal_range(wanted.name); at != end; ++at) {
        const auto& parameters = at->second.name.parameters;
        if (!wanted.parameters || !parameters || wanted.parameters == parameters)
            symbols.push_back(*at->second.symbol);
    }
    return symbols;
}

std::string SymbolTable::suggestion(SymbolKind kind, const std::string& name) const {
    constexpr std::size_t most = 4;
    const CppName wanted(demangle(name));
    // What differs only in its namespace or its template's arguments comes first, however long those are.
    std::multimap<std::pair<std::size_t, std::size_t>, const std::string*> nearest;
    for (const auto& [spelling, known] : demangled(kind)) {
        if (spelling.starts_with('$') || spelling.starts_with("__")) // The compiler's own.
            continue;
        nearest.emplace(
            std::pair(edit_distance(wanted.base(), known.name.base()), edit_distance(wanted.name, spelling)),
            known.symbol);
        if (nearest.size() > most)
            nearest.erase(std::prev(nearest.end()));
    }
    std::string list;
    for (const auto& [distance, symbol] : nearest)
        list += text("{}{}", list.empty() ? "" : "; ", printable(demangle(*symbol)));
    return list.empty() ? list : text("The nearest: {}.", list);
}

std::vector<Scalar> SymbolTable::parameters_of(const std::string& kernel) const {
    const auto& kernels = symbols_[index_of(SymbolKind::kernel)];
    const auto found = kernels.find(kernel);
    std::vector<Scalar> scalars = found != kernels.end() ? found->second : std::vector<Scalar>();
    if (const auto written = CppName(demangle(kernel)).parameters) {
        scalars.resize(written->size());
        for (std::size_t index = 0; index < scalars.size(); ++index)
            if (const Scalar told = type_named((*written)[index]).value; told != Scalar::other)
                scalars[index] = told;
    }
    return scalars;
}

} // namespace latecu::detail
