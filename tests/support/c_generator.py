"""Seeded C programs whose every variable is assigned once, to a value that is worked out here."""

import random
from dataclasses import dataclass

Value = int | float | str
INTEGERS = {
    "int8_t": (8, True),
    "uint8_t": (8, False),
    "short": (16, True),
    "uint16_t": (16, False),
    "int": (32, True),
    "unsigned": (32, False),
    "long": (64, True),
    "uint64_t": (64, False),
}
_SCALARS = [*INTEGERS, "int", "long", "float", "double", "enum shade", "const char *"]
_SHADES = ("DARK", "DIM", "BRIGHT", "GLARING")
_INPUTS = 64
_PREAMBLE = """#include <pthread.h>
#include <stdint.h>
#include <unistd.h>
enum shade { DARK, DIM, BRIGHT, GLARING };
struct pair { int low; long high; };
static volatile double real_sink;
static volatile uint64_t sink;
static int arrived;
__attribute__((noinline)) void rest(void) {
    __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
    while (pause()) {}
}
"""


def _wrapped(value: int, kind: str) -> int:
    bits, signed = INTEGERS[kind]
    value %= 1 << bits
    return value - (1 << bits) if signed and value >> (bits - 1) else value


@dataclass
class Variable:
    name: str
    kind: str
    value: Value

    def use(self) -> str:
        if self.kind in ("float", "double"):
            return f"real_sink = {self.name};"
        part = {"struct pair": ".high", "array": "[1]"}.get(self.kind, "")
        return f"sink = (uint64_t){self.name}{part};"


class Program:
    """`source` has threads that each rest under a chain of calls. `truth` is by variable name."""

    def __init__(self, seed: int, threads: int, depth: int) -> None:
        self._random = random.Random(seed)
        self._inputs = [self._random.getrandbits(64) for _ in range(_INPUTS)]
        self._functions: list[str] = []
        self.truth: dict[str, Value] = {}
        starts = [self._start(number, depth) for number in range(threads)]
        inputs = ", ".join(f"{value}u" for value in self._inputs)
        self.source = "\n".join(
            [
                _PREAMBLE,
                f"static volatile uint64_t input[] = {{{inputs}}};",
                *self._functions,
                "void Java_Generated_start(void) {\n    pthread_t thread;",
                *(f"    pthread_create(&thread, 0, {name}, 0);" for name in starts),
                f"    while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < {threads}) usleep(999);",
                "}\n",
            ]
        )

    def _start(self, number: int, depth: int) -> str:
        call = self._call([], depth)
        self._functions.append(f"void *start{number}(void *it) {{\n    {call}\n    return it;\n}}")
        return f"start{number}"

    def _integer(self, scope: list[Variable]) -> tuple[str, int]:
        """An expression of the type uint64_t."""
        choose = self._random
        known = [it for it in scope if it.kind in INTEGERS]
        if choose.random() < 0.1:
            constant = choose.getrandbits(choose.choice((6, 31, 64)))
            return f"UINT64_C({constant})", constant
        if not known or choose.random() < 0.4:
            index = choose.randrange(_INPUTS)
            return f"input[{index}]", self._inputs[index]
        first, second, small = choose.choice(known), choose.choice(known), choose.randrange(1, 30)
        left, right = (_wrapped(int(it.value), "uint64_t") for it in (first, second))
        operation, value = choose.choice(
            [
                ("", left),
                (f" + {small}", left + small),
                (f" * {small}", left * small),
                (f" >> {small}", left >> small),
                (f" % {small}", left % small),
                (f" ^ (uint64_t){second.name}", left ^ right),
                (f" - (uint64_t){second.name}", left - right),
            ]
        )
        return f"((uint64_t){first.name}{operation})", _wrapped(value, "uint64_t")

    def _variable(self, kind: str, scope: list[Variable]) -> tuple[Variable, str]:
        name = f"v{len(self.truth)}"
        (text, number), (other_text, other) = self._integer(scope), self._integer(scope)
        value: Value
        if kind in INTEGERS:
            text, value = f"({kind}){text}", _wrapped(number, kind)
        elif kind == "enum shade":
            text, value = f"({kind})({text} & 3)", _SHADES[number & 3]
        elif kind == "const char *":
            text, value = f'&"text of {name}"[{text} & 3]', f"text of {name}"[number & 3 :]
        elif kind == "struct pair":
            text = f"({kind}){{(int){text}, (long){other_text}}}"
            value = f"{{low = {_wrapped(number, 'int')}, high = {_wrapped(other, 'long')}}}"
        elif kind == "array":
            text = f"{{(int){text}, (int){other_text}}}"
            value = f"{{{_wrapped(number, 'int')}, {_wrapped(other, 'int')}}}"
        else:
            text, value = f"({kind})(short){text} / 4", _wrapped(number, "short") / 4
        self.truth[name] = value
        return Variable(name, kind, value), text

    def _call(self, outer: list[Variable], depth: int) -> str:
        """Defines a function, and gives the statement that calls it."""
        choose = self._random
        if not depth:
            return "rest();"
        kinds = choose.choices([*_SCALARS, "struct pair"], k=choose.randrange(1, 9))
        arguments = [self._variable(kind, outer) for kind in kinds]
        scope = [variable for variable, _ in arguments]
        parameters = ", ".join(f"{it.kind} {it.name}" for it in scope)
        body = []
        for kind in choose.choices([*_SCALARS, "struct pair", "array"], k=choose.randrange(4, 12)):
            variable, text = self._variable(kind, scope)
            declarator = f"int {variable.name}[2]" if kind == "array" else f"{kind} {variable.name}"
            body += [f"{declarator} = {text};", *([variable.use()] * (choose.random() < 0.3))]
            scope.append(variable)
        body.append(self._call(scope, depth - 1))
        body += [it.use() for it in scope if choose.random() < 0.5]
        name = f"f{len(self._functions)}"
        style = choose.choice(
            [
                "__attribute__((noinline))",
                "static __attribute__((noinline))",
                "static inline __attribute__((always_inline))",
            ]
        )
        self._functions.append(f"{style} void {name}({parameters}) {{\n" + "\n".join(body) + "\n}")
        return f"{name}({', '.join(text for _, text in arguments)});"
