/* Reads the objects of Java's class library by their fields, the same way on every VM. */
#pragma once

#include "java/strings.h"
#include "vm/vm.h"

/* The first loaded class of that name, or NULL. */
const struct java_class *vm_find_class(struct vm *vm, const char *name);
bool class_extends(const struct java_class *class, const char *name);

/* A field of the class or of its superclasses, the nearest first; or NULL. */
const struct java_field *class_field(struct vm *vm, const struct java_class *class,
                                     const char *name);

typedef LIST(const struct java_field *) field_pointer_list;

/* Appends the fields that Java code sees in an instance, those of superclasses first. */
bool instance_fields(struct vm *vm, struct arena *arena, const struct java_class *class,
                     field_pointer_list *list);

/* NULL when the object is null or damaged. */
const struct java_class *object_class(struct vm *vm, addr_t object);

/* Unreadable when the object is null or damaged, or has no such field. */
struct java_value object_field(struct vm *vm, addr_t object, const char *name);
/* The field as the named superclass sees it: a user's subclass may have one of the same name. */
struct java_value inherited_field(struct vm *vm, addr_t object, const char *class_name,
                                  const char *name);
struct java_value static_field(struct vm *vm, const char *class_name, const char *name);
/* 0 when the value or field is null, unknown or no reference. */
addr_t value_reference(struct java_value value);
addr_t object_reference(struct vm *vm, addr_t object, const char *name);

/* Reads at most `limit` units of a java.lang.String, in any of its internal encodings. */
bool object_string(struct vm *vm, addr_t object, size_t limit, struct java_string *string);
/* The same as UTF-8, with "..." after one that was cut; or NULL. */
const char *object_text(struct vm *vm, addr_t object, size_t limit);
/* A java.lang.Thread's name as UTF-8, or NULL. */
const char *thread_object_name(struct vm *vm, addr_t object);
