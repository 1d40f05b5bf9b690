"""What tests need to know of each CPU."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cpu:
    name: str
    compiler: str
    objdump: tuple[str, ...]
    pc: str
    sp: str
    link: tuple[str, ...]  # has a leaf function's return address, if any does
    first_argument: str  # of a C function
    scratch: tuple[str, str]  # an integer and a vector register that no call preserves
    java_parameters: tuple[str, ...]
    logged_registers: int  # in HotSpot's error log
    # Patterns for instructions.
    call: str
    system_call: str
    store_through_first_argument: str
    short_constant: str

    def from_error_log(self, register: str) -> str:
        return register.lower() if self is X86_64 else f"x{register[1:]}"


X86_64 = Cpu(
    name="x86-64",
    compiler="cc",
    objdump=("objdump", "-m", "i386:x86-64"),
    pc="rip",
    sp="rsp",
    link=(),
    first_argument="rdi",
    scratch=("rax", "xmm0"),
    java_parameters=("rsi", "rdx", "rcx", "r8", "r9", "rdi", "[rsp+0x8]"),
    logged_registers=17,
    call=r"call .*",
    system_call="syscall",
    store_through_first_argument=r"mov .*\[rdi\], 0x2a",
    short_constant=r"mov .*, 0x\w{1,8}",
)
AARCH64 = Cpu(
    name="AArch64",
    compiler="aarch64-linux-gnu-gcc",
    objdump=("aarch64-linux-gnu-objdump", "-m", "aarch64"),
    pc="pc",
    sp="sp",
    link=("x30",),
    first_argument="x0",
    scratch=("x9", "v0"),
    java_parameters=("x1", "x2", "x3", "x4", "x5", "x6", "x7"),
    logged_registers=31,
    call=r"blr? .*",
    system_call="svc #0",
    store_through_first_argument=r"str w\d+, \[x0\]",
    short_constant=r"movz? [wx]\d+, #.*",
)
