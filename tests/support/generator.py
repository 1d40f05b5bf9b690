"""Writes random Java programs that record their own values, with tests/programs/Truth.java.

Methods stand in layers. Each runs a few statements and then calls one in the next layer, and the
last layer sleeps. Branches are decided at run time, so every thread takes a path of its own.
Variables are recorded by slot, which the generator hands out as javac does.
"""

from dataclasses import dataclass
from random import Random

from support.expressions import (
    NUMBERS,
    TYPES,
    Variable,
    any_type,
    expression,
    field_of,
    literal,
    unpredictable,
)

# A method's name tells the JIT what to do with it: see support.generated.
FORCED_INLINE, NEVER_INLINE = "inline", "apart"
_MAX_NESTING = 2

Scope = tuple[Variable, ...]


@dataclass(frozen=True)
class Method:
    name: str
    static: bool
    types: tuple[str, ...]

    @property
    def parameters(self) -> Scope:
        scope: Scope = () if self.static else (Variable("this", "Generated", 0),)
        for type_ in self.types:
            scope = _extended(scope, type_)
        return scope

    @property
    def declaration(self) -> str:
        listed = ", ".join(f"{p.type} {p.name}" for p in self.parameters if p.name != "this")
        return f"int {self.name}({listed}) throws Throwable"


def _extended(scope: Scope, type_: str) -> Scope:
    slot = scope[-1].next_slot if scope else 0
    return (*scope, Variable(f"v{slot}", type_, slot))


def _record(variable: Variable) -> str:
    if variable.type == "Pair":
        return f"Truth.setPair({variable.slot}, {variable.name}.first, {variable.name}.second);"
    return f"Truth.set({variable.slot}, {variable.name});"


class _Body:
    """Writes one method. Each part takes the variables in scope, and gives Java source."""

    def __init__(self, random: Random, method: Method, callees: list[Method]) -> None:
        self.random = random
        self.method = method
        self.callees = callees

    def value(self, type_: str, scope: Scope) -> str:
        return expression(self.random, type_, [v for v in scope if v.type in TYPES])

    def assignable(self, scope: Scope) -> list[Variable]:
        return [v for v in scope if v.type in TYPES and v.name != "this"]

    def assignment(self, scope: Scope) -> str:
        if not self.assignable(scope) or self.random.random() < 0.2:
            type_ = any_type(self.random)
            return f"{field_of(type_)} = {self.value(type_, scope)};"
        variable = self.random.choice(self.assignable(scope))
        return f"{variable.name} = {self.value(variable.type, scope)}; {_record(variable)}"

    def declaration(self, scope: Scope) -> tuple[str, Scope]:
        if self.random.random() < 0.12:
            type_, value = "Pair", f"new Pair({self.value('int', scope)}, Truth.anyLong())"
        else:
            type_ = any_type(self.random)
            value = self.value(type_, scope)
        scope = _extended(scope, type_)
        return f"{type_} {scope[-1].name} = {value}; {_record(scope[-1])}", scope

    def catch(self, scope: Scope) -> tuple[str, Scope]:
        scope = _extended(scope, "Truth.Trouble")
        return f"catch (Truth.Trouble {scope[-1].name}) {{ {_record(scope[-1])}", scope

    def statement(self, scope: Scope) -> str:
        first, second, third = (self.assignment(scope) for _ in range(3))
        catch, _ = self.catch(scope)
        forms = {
            first: 6,
            f"if (Truth.flip()) {{ {first} }}": 2,
            f"if (Truth.surprise()) {{ {first} }}": 0.7,
            f"while (Truth.flip()) {{ {first} {second} }}": 1,
            f"switch (Truth.below(3)) {{ case 0: {first} break; case 1: {second} }}": 1,
            f"switch (Truth.below(2) * 999) {{ case 0: {first} case 999: {second} }}": 0.5,
            f"try {{ {first} Truth.failSometimes(); {second} }} {catch} {third} }}": 1,
            f"{{ {self.declaration(scope)[0]} }}": 1,
            "hook.touch();": 2,
        }
        return self.random.choices(list(forms), list(forms.values()))[0]

    def uses(self, scope: Scope) -> str:
        """Keeps some of the variables alive."""
        kept = [v for v in scope if self.random.random() < 0.4]
        texts = (f"{v.name}.first + {v.name}.second" if v.type == "Pair" else v.name for v in kept)
        return " ".join(f"Truth.use({text});" for text in texts)

    def arguments(self, callee: Method, scope: Scope) -> tuple[str, list[str]]:
        """One argument may change a variable that others read. The statement records that."""
        arguments = [self.value(type_, scope) for type_ in callee.types]
        changeable = [v for v in self.assignable(scope) if v.type in callee.types]
        if not changeable or self.random.random() < 0.7:
            return "", arguments
        variable = self.random.choice(changeable)
        places = [i for i, type_ in enumerate(callee.types) if type_ == variable.type]
        arguments[places[0]] = variable.name
        if variable.type in NUMBERS and self.random.random() < 0.5:
            new = f"({variable.type}) ({variable.name} + 1)"
            arguments[places[-1]] = f"{variable.name}++"
        else:
            new = literal(self.random, variable.type)
            arguments[places[-1]] = f"{variable.name} = {new}"
        return f"Truth.set({variable.slot}, {new});", arguments

    def through_lambda(self, callee: Method, receiver: str) -> str:
        """Its interface's method has the callee's name and descriptor, but other values."""
        names = [f"a{i}" for i in range(len(callee.types))]
        passed = (
            name if self.random.random() < 0.7 else literal(self.random, type_)
            for name, type_ in zip(names, callee.types, strict=True)
        )
        return f"({', '.join(names)}) -> {receiver}.{callee.name}({', '.join(passed)})"

    def invocation(self, callee: Method, arguments: list[str]) -> str:
        name, listed = callee.name, ", ".join(arguments)
        instances = ("INSTANCE",) if self.method.static else ("INSTANCE", "this")
        receiver = "Generated" if callee.static else self.random.choice(instances)
        forms = {
            f"{receiver}.{name}({listed})": 14,
            f"((Like_{name}) {receiver}::{name}).{name}({listed})": 1,
            f"((Like_{name}) {self.through_lambda(callee, receiver)}).{name}({listed})": 1,
            f"(int) {name}Method.invoke(INSTANCE, new Object[] {{{listed}}})": 1,
            f"(int) {name}Handle.invokeExact({listed})": 1.5,
        }
        if not callee.static:
            forms[f"((Like_{name}) {receiver}).{name}({listed})"] = 4
        return self.random.choices(list(forms), list(forms.values()))[0]

    def call(self, callee: Method, scope: Scope) -> str:
        record, arguments = self.arguments(callee, scope)
        call = self.invocation(callee, arguments)
        if self.random.random() < 0.3:
            return f"{record} Truth.use(Truth.anyLong() + {call});"
        return f"{record} Truth.use({call});"

    def onward(self, scope: Scope, nesting: int) -> str:
        """Code that makes exactly one call to the next layer."""
        kinds = {"call": 10, "branch": 4, "try": 1, "finally": 1, "catch": 1, "synchronized": 1}
        kind = self.random.choices(list(kinds), list(kinds.values()))[0]
        if kind == "call" or nesting == _MAX_NESTING:
            if not self.callees:
                return "Truth.end();"
            return self.call(self.random.choice(self.callees), scope)
        if kind == "synchronized":
            # javac keeps the lock in a slot of its own.
            scope = _extended(scope, "lock")
            inner = self.block(scope, nesting + 1)
            record = f"Truth.set({scope[-1].slot}, lock);"
            return f"lock = new Object(); synchronized (lock) {{ {record}\n{inner} }}"
        catch, caught = self.catch(scope)
        inner = self.block(caught if kind == "catch" else scope, nesting + 1)
        if kind == "branch":
            return f"if (Truth.flip()) {{\n{inner}\n}} else {{\n{self.block(scope, nesting + 1)} }}"
        if kind == "catch":
            return f"try {{ {self.assignment(scope)} Truth.fail(); }} {catch}\n{inner} }}"
        cleanup = f"{self.assignment(scope)} {self.uses(_named(scope))}"
        return f"try {{\n{inner}\n}} {catch if kind == 'try' else 'finally {'} {cleanup} }}"

    def block(self, scope: Scope, nesting: int) -> str:
        lines = []
        for _ in range(self.random.randrange(3 if nesting else 6)):
            if self.random.random() < 0.55:
                line, scope = self.declaration(scope)
            else:
                line = self.statement(scope)
            lines.append(line)
        return "\n".join([*lines, self.onward(scope, nesting), self.uses(_named(scope))])

    def source(self, is_root: bool) -> str:
        method, scope = self.method, self.method.parameters
        lines = [f"public {'static ' if method.static else ''}{method.declaration} {{"]
        lines += [f'Truth.enter("{method.name}");', *map(_record, scope), "Truth.entered();"]
        if is_root:
            scope = _extended(scope, "lap")
            lap = scope[-1].name
            lines.append(f"for (int {lap} = 0; {lap} < Truth.laps(); {lap}++) {{")
            # Earlier laps are not recorded, so each lap records all that it starts with.
            lines.append(f"Truth.beginLap({lap}); {' '.join(map(_record, scope))}")
            lines += [self.block(scope, 0), "}"]
        elif self.random.random() < 0.15:
            lines.append(f"if (Truth.below(3) == 0) {{ {self.call(method, scope)} }} else {{")
            lines += [self.block(scope, 0), "}"]
        else:
            lines.append(self.block(scope, 0))
        return "\n".join([*lines, "return 0;", "}"])


def _named(scope: Scope) -> Scope:
    return tuple(variable for variable in scope if variable.type != "lock")


def _adapters(random: Random, method: Method) -> str:
    """An interface with the method's signature, a Method, and a handle that swaps an argument."""
    classes = "".join(f", {type_}.class" for type_ in method.types)
    handle = f"handle({method.name}Method)"
    if method.types and random.random() < 0.6:
        index = random.randrange(len(method.types))
        handle = f"replace({handle}, {index}, {literal(random, method.types[index])})"
    return (
        f'static final Method {method.name}Method = method("{method.name}"{classes});\n'
        f"static final MethodHandle {method.name}Handle = {handle};"
    )


_SUPPORT = """
static final Generated INSTANCE = new Generated();
static Object lock;
static Hook hook = new Hook();

static final class Pair {
    int first; long second;
    Pair(int first, long second) { this.first = first; this.second = second; }
}
// Code that calls touch() is compiled as if nothing overrode it, until Override is loaded.
static class Hook { int touches; void touch() { touches++; } }
static class Override extends Hook { void touch() {} }

static Method method(String name, Class<?>... types) {
    try { return Generated.class.getMethod(name, types); }
    catch (ReflectiveOperationException e) { throw new AssertionError(e); }
}
static MethodHandle handle(Method method) {
    try {
        MethodHandle handle = MethodHandles.lookup().unreflect(method);
        return Modifier.isStatic(method.getModifiers()) ? handle : handle.bindTo(INSTANCE);
    } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
}
static MethodHandle replace(MethodHandle handle, int index, Object value) {
    MethodHandle bound = MethodHandles.insertArguments(handle, index, new Object[] {value});
    return MethodHandles.dropArguments(bound, index, handle.type().parameterType(index));
}
public static void main(String[] args) throws Exception {
    Truth.run(Long.parseLong(args[0]), Integer.parseInt(args[1]), roots());
    Harness.ready();
    Class.forName("Generated$Override");
    System.gc();
    Harness.ready();
}
"""


def _method(random: Random, number: int, is_root: bool) -> Method:
    kinds = (NEVER_INLINE,) if is_root else (FORCED_INLINE, FORCED_INLINE, NEVER_INLINE, "plain")
    types = tuple(any_type(random) for _ in range(random.choice((0, 2, 3, 4, 5, 6, 12))))
    return Method(f"{random.choice(kinds)}{number}", is_root or random.random() < 0.6, types)


def generate(seed: int, depth: int, width: int) -> str:
    """The source of class Generated. Its arguments are a seed and a number of threads."""
    random = Random(seed)
    layers = [
        [_method(random, level * width + i, level == 0) for i in range(width)]
        for level in range(depth)
    ]
    called = [method for layer in layers[1:] for method in layer]
    interfaces = ", ".join(f"Like_{method.name}" for method in called if not method.static)
    roots = (
        f"() -> {root.name}({', '.join(expression(random, type_, ()) for type_ in root.types)})"
        for root in layers[0]
    )
    lines = ["import java.lang.invoke.*;", "import java.lang.reflect.*;"]
    lines += [f"interface Like_{method.name} {{ {method.declaration}; }}" for method in called]
    lines += [f"public class Generated {f'implements {interfaces}' if interfaces else ''} {{"]
    lines += [_SUPPORT, *(_adapters(random, method) for method in called)]
    lines += [f"static {t} {field_of(t)} = {unpredictable(random, t)};" for t in TYPES]
    lines += [f"static Truth.Root[] roots() {{ return new Truth.Root[] {{{', '.join(roots)}}}; }}"]
    for level, layer in enumerate(layers):
        callees = layers[level + 1] if level + 1 < depth else []
        lines += [_Body(random, method, callees).source(level == 0) for method in layer]
    return "\n".join([*lines, "}\n"])
