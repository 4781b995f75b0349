// Loading a module into a context, and looking up its kernels, variables and references.
#include "emulator/driver/kernel/modules.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/code_selection.hpp"
#include "emulator/driver/kernel/jit.hpp"
#include "support/environment/variable.hpp"
#include "support/text.hpp"

namespace latecu::emulator {
namespace {

bool is_in_device_memory(const ptx::Variable& variable) {
    return (variable.space == ptx::Space::global || variable.space == ptx::Space::constant) &&
           !ptx::is_opaque(variable.type) && variable.linkage != ptx::Linkage::external && variable.size > 0;
}

// Where linked modules each have one of a name, the name leads to the one that they share.
template <class T>
void name(std::map<std::string, T>& names, const ptx::Variable& variable, const T& value) {
    if (variable.function != ptx::no_index)
        return;
    if (variable.linkage == ptx::Linkage::internal)
        names.emplace(variable.name, value);
    else
        names[std::string(variable.name)] = value;
}

template <class Reference>
Id add_reference(Module& module, const ptx::Variable& variable) {
    const auto reference = create<Reference>(&module, Owner::driver);
    reference->context = module.context;
    name(module.references, variable, reference->id);
    return reference->id;
}

std::shared_ptr<Allocation> add_variable(const ptx::Variable& variable, const Module& module, Object& parent) {
    module.context->device->require_room(variable.size);
    auto allocation = add_allocation(variable.is_managed ? Allocation::managed : Allocation::plain, module.context,
                                     &parent, Owner::driver, make_zeros(variable.size), variable.size);
    allocation->variable = variable.name;
    return allocation;
}

// Initial values may hold addresses, so they are written once every variable has its own.
void add_variables(Module& module, const ptx::Program& program, LibraryVariables* library) {
    const auto& variables = program.module().variables;
    module.addresses.resize(variables.size());
    std::vector<ptx::Index> fresh;
    for (ptx::Index index = 0; index < variables.size(); ++index) {
        const ptx::Variable& variable = variables[index];
        if (variable.space == ptx::Space::global && variable.type == ptx::Type::texref)
            module.addresses[index] = add_reference<TextureReference>(module, variable);
        else if (variable.space == ptx::Space::global && variable.type == ptx::Type::surfref)
            module.addresses[index] = add_reference<SurfaceReference>(module, variable);
        if (!is_in_device_memory(variable))
            continue;
        const bool is_shared = library && variable.is_managed;
        std::shared_ptr<Allocation> own;
        auto& allocation = is_shared ? library->managed[std::string(variable.name)] : own;
        if (!allocation) {
            allocation = add_variable(variable, module, is_shared ? static_cast<Object&>(*library) : module);
            fresh.push_back(index);
        }
        module.addresses[index] = allocation->address;
        name(module.variables, variable, allocation);
    }
    for (const ptx::Index index : fresh)
        program.initialize(index, pointer_to(module.addresses[index]), module.addresses);
}

void load_module(sys::Module* out, const CodeImage& image, const JitOptions& jit) {
    auto& result = required(out);
    const auto context = current_context();
    result = handle(*load_into_context(jit.compile(image, *context->device), context, nullptr));
}

template <class Reference>
void get_reference(typename Reference::Handle* out, sys::Module which, const char* name) {
    const auto& references = get<Module>(which)->references;
    const auto found = references.find(&required(name));
    const auto reference =
        found == references.end() ? nullptr : std::dynamic_pointer_cast<Reference>(find_object(found->second));
    require(reference != nullptr, sys::error_not_found, "the module declares no such reference");
    required(out) = handle(*reference);
}

} // namespace

std::shared_ptr<Module> load_into_context(const std::shared_ptr<CompiledImage>& code,
                                          const std::shared_ptr<Context>& context, LibraryVariables* library) {
    auto module = create_in<Module>(context, library ? Owner::driver : Owner::program);
    module->code = code;
    try {
        if (code->program())
            add_variables(*module, *code->program(), library);
    } catch (...) {
        destroy(*module);
        throw;
    }
    return module;
}

void unload(Module& module) {
    finish(tails(*module.context));
    destroy(module);
}

std::shared_ptr<Function> function_of(Module& module, const char* name) {
    Signature signature = module.code->signature(&required(name));
    Id& id = module.functions[name];
    if (id == 0) {
        const auto function = create<Function>(&module, Owner::driver);
        function->context = module.context;
        function->name = name;
        function->module = share(module);
        function->properties = {module.context->device, module.code, std::move(signature),
                                std::make_shared<AttributeValues>()};
        id = function->id;
    }
    return std::static_pointer_cast<Function>(find_object(id));
}

void describe_variable(sys::Deviceptr* address, std::size_t* size, const Module& module, const char* name) {
    const Allocation& variable = get_variable(module, name);
    write_if_given(address, variable.address);
    write_if_given(size, variable.size);
}

void describe_parameter(const Signature& signature, std::size_t index, std::size_t* offset, std::size_t* size) {
    require(index < signature.parameters.size(), "the kernel has no such parameter");
    required(offset) = signature.parameters[index].given_offset;
    write_if_given(size, signature.parameters[index].size);
}

const Allocation& get_variable(const Module& module, const char* name) {
    if (const auto found = module.variables.find(&required(name)); found != module.variables.end())
        return *found->second;
    module.code->require_program();
    refuse(sys::error_not_found, detail::text("the module has no variable \"{}\"", name));
}

void model_modules(Model& cu) {
    cu.ModuleLoadData =
        cu.ModuleLoadFatBinary = [](sys::Module* out, const void* image) { load_module(out, image_at(image), {}); };
    cu.ModuleLoad = [](sys::Module* out, const char* path) { load_module(out, read_file(path), {}); };
    cu.ModuleLoadDataEx = [](sys::Module* out, const void* image, unsigned count, sys::JitOption* options,
                             void** values) { load_module(out, image_at(image), JitOptions(count, options, values)); };
    cu.ModuleUnload = [](sys::Module which) {
        const auto module = get<Module>(which);
        require(module->created_by != nullptr, sys::error_not_permitted, "the module belongs to a library");
        unload(*module);
    };
    // A library's code is read at its first use in either mode. It is the runtime that acts on the answer.
    cu.ModuleGetLoadingMode = [](sys::ModuleLoadingMode* mode) {
        static const bool is_eager =
            detail::is_word(detail::EnvironmentVariable("CUDA_MODULE_LOADING").text(), "eager");
        required(mode) = is_eager ? sys::module_eager_loading : sys::module_lazy_loading;
    };
    cu.ModuleGetFunction = [](sys::Function* out, sys::Module module, const char* name) {
        required(out) = handle(*function_of(*get<Module>(module), name));
    };
    cu.ModuleGetGlobal_v2 = [](sys::Deviceptr* address, std::size_t* size, sys::Module module, const char* name) {
        describe_variable(address, size, *get<Module>(module), name);
    };
    cu.ModuleGetTexRef = get_reference<TextureReference>;
    cu.ModuleGetSurfRef = get_reference<SurfaceReference>;
    cu.ModuleGetFunctionCount = [](unsigned* count, sys::Module module) {
        required(count) = static_cast<unsigned>(get<Module>(module)->code->kernel_names().size());
    };
    cu.ModuleEnumerateFunctions = [](sys::Function* out, unsigned most, sys::Module which) {
        const auto module = get<Module>(which);
        enumerate_kernels(*module->code, out, most, [&](const char* name) { return function_of(*module, name); });
    };

    cu.FuncGetModule = [](sys::Module* out, sys::Function function) {
        required(out) = handle(*get<Function>(function)->module);
    };
    cu.FuncGetName = [](const char** name, sys::Function function) {
        required(name) = get<Function>(function)->name.c_str();
    };
    cu.FuncGetParamCount = [](sys::Function function, std::size_t* count) {
        required(count) = get<Function>(function)->properties.signature.parameters.size();
    };
    cu.FuncGetParamInfo = [](sys::Function function, std::size_t index, std::size_t* offset, std::size_t* size) {
        describe_parameter(get<Function>(function)->properties.signature, index, offset, size);
    };
}

} // namespace latecu::emulator
