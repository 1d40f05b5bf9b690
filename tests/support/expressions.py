"""Random Java expressions for support.generator. Each has exactly the type that was asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

NUMBERS = ("byte", "short", "char", "int", "long", "float", "double")
BOXES = {
    "Boolean": "boolean",
    "Byte": "byte",
    "Character": "char",
    "Short": "short",
    "Integer": "int",
    "Long": "long",
    "Float": "float",
    "Double": "double",
}
REFERENCES = ("String", "Truth.Colour", "int[]", "Generated", *BOXES)
TYPES = ("boolean", *NUMBERS, *REFERENCES, "Object")
# Common types come up often enough for variables to be passed on.
_COMMON = ("int", "long", "String", "Object", "double")

_EDGES = {
    "byte": ("-128", "127", "0"),
    "short": ("-32768", "32767", "0"),
    "char": ("0", "39", "0xd800", "0xffff"),
    "int": ("-1", "0", "5", "-128", "32767", "Integer.MIN_VALUE"),
    "long": ("0", "1", "-1", "Long.MIN_VALUE"),
    "float": ("0", "1", "2", "-0.0", "Float.NaN", "Float.MIN_VALUE", "1 / 0.0"),
    "double": ("0", "1", "-0.0", "Double.NaN", "Double.MAX_VALUE", "-1 / 0.0"),
}
_UNPREDICTABLE = {
    "boolean": "Truth.flip()",
    "float": "Truth.anyFloat()",
    "double": "Truth.anyDouble()",
    "String": "Truth.anyString()",
    "Truth.Colour": "Truth.Colour.values()[Truth.below(3)]",
    "int[]": "new int[Truth.below(4)]",
    "Generated": "new Generated()",
}


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    slot: int

    @property
    def next_slot(self) -> int:
        return self.slot + (2 if self.type in ("long", "double") else 1)


def any_type(random: Random) -> str:
    return random.choice(random.choice((_COMMON, ("boolean", *NUMBERS), TYPES)))


def field_of(type_: str) -> str:
    return f"field{TYPES.index(type_)}"


def cast(type_: str, expression: str) -> str:
    return f"({type_}) ({expression})"


def _reference(random: Random, type_: str, make: Callable[[Random, str], str]) -> str:
    return cast(type_, make(random, BOXES.get(type_) or random.choice(REFERENCES)))


def literal(random: Random, type_: str) -> str:
    if type_ == "boolean":
        return random.choice(("true", "false"))
    if type_ in NUMBERS:
        wide = f"{random.getrandbits(64) - 2**63}L"
        choices = (random.choice(_EDGES[type_]), wide, repr(random.uniform(-300, 300)))
        return cast(type_, random.choice(choices))
    if random.random() < 0.1 or type_ in ("int[]", "Generated"):
        return cast(type_, "null")
    if type_ == "String":
        return f'"{random.choice(("", "text", "naïve", "日本", "😀"))}{random.randrange(1000)}"'
    if type_ == "Truth.Colour":
        return f"Truth.Colour.{random.choice(('RED', 'GREEN', 'BLUE'))}"
    return _reference(random, type_, literal)


def unpredictable(random: Random, type_: str) -> str:
    if type_ in _UNPREDICTABLE:
        return _UNPREDICTABLE[type_]
    if type_ in NUMBERS:
        return cast(type_, "Truth.anyLong()")
    return _reference(random, type_, unpredictable)


def _convertible(source: str, target: str) -> bool:
    if target in NUMBERS:
        return source in NUMBERS
    return target == "Object" or BOXES.get(target) == source


def expression(random: Random, type_: str, variables: Sequence[Variable]) -> str:
    same = [variable.name for variable in variables if variable.type == type_]
    others = [variable.name for variable in variables if _convertible(variable.type, type_)]
    if same and random.random() < 0.5:
        name = random.choice(same)
        if type_ in NUMBERS and random.random() < 0.15:
            return cast(type_, f"{name} + 1")
        return cast(type_, f"(Object) {name}") if type_ == "String" else name
    if others and random.random() < 0.3:
        return cast(type_, random.choice(others))
    kind = random.choices(("literal", "unpredictable", "field", "merge"), (4, 3, 1, 2))[0]
    if kind == "merge":
        first = expression(random, type_, variables)
        second = first if random.random() < 0.25 else expression(random, type_, variables)
        return cast(type_, f"Truth.flip() ? {first} : {second}")
    if kind == "field":
        return field_of(type_)
    return literal(random, type_) if kind == "literal" else unpredictable(random, type_)
