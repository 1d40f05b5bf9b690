/* Field and method descriptors, such as "[I" and "(JLjava/lang/String;)V". They are untrusted. */
#pragma once

#include "java/model.h"

/* What follows the field descriptor that starts `descriptor`; NULL when none does. */
const char *descriptor_skip(const char *descriptor);

struct java_signature {
    string_list parameters; /* the field descriptor of each, without `this` */
    const char *result;     /* a field descriptor, or "V" */
    unsigned slots;         /* that the parameters take, without `this` */
};

/* False for a malformed method descriptor. */
bool descriptor_parse_method(struct arena *arena, const char *descriptor,
                             struct java_signature *signature);

/* "int", "void" and so on; NULL for a reference or an invalid type. */
const char *java_primitive_name(enum java_type type);

/* A name of the form "java/lang/Object", with dots. */
char *dotted_name(struct arena *arena, const char *internal_name);
/* A field descriptor as Class.getName() spells it: "int", "java.lang.String", "[I". */
const char *descriptor_class_name(struct arena *arena, const char *descriptor);
/* The field descriptor of a class that is named as Class.getName() spells it. */
const char *descriptor_of_class(struct arena *arena, const char *class_name);

/* A method's parameter types for people to read, without packages: "(int, String[])". */
const char *descriptor_parameter_text(struct arena *arena, const char *descriptor);
