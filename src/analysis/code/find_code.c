#include "analysis/code/find_code.h"

#include "analysis/code/bytecode_listing.h"
#include "analysis/heap/class_names.h"
#include "base/text.h"

static bool has_bytecode(const struct java_method *method)
{
    return !(method->access & (ACCESS_NATIVE | ACCESS_ABSTRACT));
}

static void add_listings(struct vm *vm, const struct java_method *method, bool bytecode,
                         listing_list *listings)
{
    if (bytecode) {
        if (has_bytecode(method))
            LIST_ADD(&vm->arena, listings, list_bytecode(vm, method, NO_BCI, 0));
        return;
    }
    code_blob_list versions = vm_compiled_versions(vm, method);
    LIST_EACH (blob, &versions)
        LIST_ADD(&vm->arena, listings, list_blob(vm, *blob));
}

static bool list_methods(struct vm *vm, const method_list *methods, bool bytecode,
                         listing_list *listings, struct error *error)
{
    LIST_EACH (method, methods)
        add_listings(vm, *method, bytecode, listings);
    if (listings->count)
        return true;
    const struct java_method *method = methods->items[0];
    const char *reason =
        method->access & ACCESS_ABSTRACT ? "is abstract; name a class that implements it"
        : has_bytecode(method) && target_facts(vm->target)->sparse
            ? "has no compiled code in this capture; add --bytecode, or take one with --heap"
        : has_bytecode(method)
            ? "has no compiled code of its own; add --bytecode, or name a method that inlines it"
            : "is native; give the name of its C function";
    return fail(error, ERROR_NOT_FOUND, "%.500s.%.500s %s", method->holder->name, method->name,
                reason);
}

bool find_code_at(struct vm *vm, addr_t address, bool bytecode, listing_list *listings,
                  struct error *error)
{
    const struct code_blob *blob = vm->ops->code.code_at(vm, address);
    if (!bytecode && is_code(vm, address)) {
        LIST_ADD(&vm->arena, listings, list_code_at(vm, address));
        return true;
    }
    const struct java_method *method =
        blob ? blob->method : vm->ops->metadata.method_at(vm, address);
    if (method)
        return list_methods(vm, &(method_list){&method, 1, 1}, bytecode, listings, error);
    return fail(error, ERROR_NOT_FOUND,
                "there is no %s at " ADDR_FORMAT "; `jvmscope whatis` says what is there",
                bytecode ? "Java method" : "code", address);
}

static addr_t find_function(struct vm *vm, const char *name,
                            addr_t (*look_up)(struct native *, struct module *, const char *))
{
    LIST_EACH (module, native_modules(vm->native)) {
        addr_t address = look_up(vm->native, *module, name);
        if (address && is_code(vm, address))
            return address;
    }
    return 0;
}

/* Exports come first, since they need no module's symbol table. */
static bool find_symbol(struct vm *vm, const char *name, listing_list *listings,
                        struct error *error)
{
    addr_t address = find_function(vm, name, module_export);
    if (!address)
        address = find_function(vm, name, module_symbol);
    return address ? find_code_at(vm, address, false, listings, error)
                   : fail(error, ERROR_NOT_FOUND,
                          "there is no native function '%.500s'; give a symbol, pkg.Class.method "
                          "or 0xADDRESS",
                          name);
}

struct method_name {
    const char *class_name, *name;
    const char *descriptor; /* its start, or "" */
};

/* False when the class may have others, which could not be read. */
static bool add_matches(struct vm *vm, const struct java_class *class,
                        const struct method_name *wanted, method_list *matches)
{
    method_list methods = {0};
    bool whole = vm->ops->metadata.methods(vm, class, &methods);
    if (!whole)
        warn_partial(vm->warnings, "the methods of %s cannot all be read", class->name);
    LIST_EACH (method, &methods) {
        if (equals((*method)->name, wanted->name) &&
            starts_with((*method)->descriptor, wanted->descriptor))
            LIST_ADD(&vm->arena, matches, *method);
    }
    return whole;
}

static struct nearest nearest_method(struct vm *vm, const struct method_name *wanted)
{
    struct nearest nearest = {.wanted = wanted->name};
    LIST_EACH (named, vm_classes(vm)) {
        if (!equals((*named)->name, wanted->class_name))
            continue;
        for (const struct java_class *class = *named; class; class = class->super) {
            method_list methods = {0};
            vm->ops->metadata.methods(vm, class, &methods);
            LIST_EACH (method, &methods)
                nearest_consider(&nearest, (*method)->name);
        }
    }
    return nearest;
}

/* Several loaders may each have a class of that name. A method may be inherited. */
static bool find_methods(struct vm *vm, const struct method_name *wanted, method_list *matches,
                         struct error *error)
{
    bool loaded = false, all_read = true;
    LIST_EACH (named, vm_classes(vm)) {
        if (!equals((*named)->name, wanted->class_name))
            continue;
        loaded = true;
        size_t before = matches->count;
        /* A method that cannot be read may override the inherited one. */
        bool whole = add_matches(vm, *named, wanted, matches);
        for (const struct java_class *super = (*named)->super;
             super && whole && matches->count == before && wanted->name[0] != '<';
             super = super->super)
            whole = add_matches(vm, super, wanted, matches);
        all_read &= whole;
    }
    if (!loaded)
        fail(error, ERROR_NOT_FOUND,
             "no class '%.500s' is loaded%s; give its full name, as in pkg.Outer$Inner.method",
             wanted->class_name, nearest_class(vm, wanted->class_name).remark);
    else if (!matches->count && !all_read)
        fail(error, ERROR_UNREADABLE, "the method %.500s.%.500s is %s, if there is one; %s",
             wanted->class_name, wanted->name, target_absence(vm->target),
             target_remedy_for_absence(vm->target));
    else if (!matches->count)
        fail(error, ERROR_NOT_FOUND,
             "%.500s has no method '%.500s%.500s'%s; give a name, and perhaps a descriptor such "
             "as (ILjava/lang/String;)V",
             wanted->class_name, wanted->name, wanted->descriptor,
             *wanted->descriptor ? "" : nearest_method(vm, wanted).remark);
    return matches->count != 0;
}

static bool names_a_method(const char *name)
{
    return strcspn(name, ".") < strcspn(name, "(");
}

bool find_methods_named(struct vm *vm, const char *name, method_list *methods, struct error *error)
{
    if (!names_a_method(name)) {
        fail(error, ERROR_USAGE, "'%.500s' names no Java method; give pkg.Class.method", name);
        return false;
    }
    size_t length = strcspn(name, "(");
    char *qualified = arena_substring(&vm->arena, name, length), *dot = strrchr(qualified, '.');
    *dot = '\0';
    return find_methods(vm, &(struct method_name){qualified, dot + 1, name + length}, methods,
                        error);
}

bool find_code_named(struct vm *vm, const char *name, bool bytecode, listing_list *listings,
                     struct error *error)
{
    if (!bytecode && !names_a_method(name))
        return find_symbol(vm, name, listings, error);
    method_list methods = {0};
    return find_methods_named(vm, name, &methods, error) &&
           list_methods(vm, &methods, bytecode, listings, error);
}
