"""Seeded damage to what a command reads of a real core. See docs/internals/hostile-input.md."""

import bisect
import contextlib
import mmap
import random
import resource
import struct
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from support import schema
from support.damage import segments
from support.jvm import PATIENCE_SECONDS
from support.paths import BUILD
from support.product import NO_ANSWER, PARTIAL, WHOLE, Product

CPU_SECONDS = 20
MEGABYTES = 2048
_WORD = struct.Struct("<Q")
_READ = struct.Struct("<QQQ")  # site, address, size
_WORDS_PER_BULK_READ = 300
_EDGES = (0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 0xFFFFF, 0x7FFFFFFF, 0x80000000, -1, -8)

Damage = dict[int, int]  # new words, by offset in the file


@dataclass
class Tally:
    inputs: int = 0
    bites: int = 0  # inputs that changed the answer
    slowest: tuple[float, str] = (0, "")  # seconds of CPU, and the command
    faults: list[str] = field(default_factory=list)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Mutator:
    """Changes the core in place, and puts it back after each run."""

    def __init__(self, product: Product, core: Path, content: mmap.mmap, seed: str) -> None:
        self.product, self.core, self.content = product, core, content
        self.chance = random.Random(seed)
        self.segments = sorted(segments(core))
        self.tally = Tally()
        self.cpu_seconds = CPU_SECONDS
        self._sanitized = b"__asan_init" in product.path.read_bytes()

    def word(self, offset: int) -> int:
        return int(_WORD.unpack_from(self.content, offset)[0])

    def offset(self, address: int) -> int | None:
        start, size, offset = self.segments[bisect.bisect(self.segments, (address, 2**64)) - 1]
        return offset + address - start if 0 <= address - start <= size - _WORD.size else None

    def reads(self, command: Sequence[object]) -> list[list[int]]:
        """The offsets of the words that the command reads, grouped by the code that reads them.

        For a capture, give the command on the core that it was made from.
        """
        log = self.core.with_name("reads")
        spy = self.product.path.parents[1] / "tools" / "read_log"
        env = {"LD_LIBRARY_PATH": str(spy), "READ_LOG": str(log)}
        self.product.run(*command, env=env, expect=(WHOLE, NO_ANSWER, PARTIAL))
        sites: dict[int, list[int]] = {}
        for site, address, size in _READ.iter_unpack(log.read_bytes()):
            words = range(address, address + size, _WORD.size)
            if len(words) > 1:
                sites.setdefault(site, []).extend(self._words_in_use(words))
            elif (offset := self.offset(address)) is not None:
                sites.setdefault(site, []).append(offset)
        return [offsets for offsets in sites.values() if offsets]

    def _words_in_use(self, addresses: range) -> list[int]:
        """Some of a bulk read, such as a region of the heap."""
        chosen = self.chance.sample(addresses, min(len(addresses), _WORDS_PER_BULK_READ))
        return [at for at in map(self.offset, chosen) if at is not None and self.word(at)]

    def structure(self) -> list[list[int]]:
        """The file's header, its table of segments, and its notes."""
        table, count = struct.unpack_from("<32xQ16xH", self.content)
        rows = [table + 56 * i for i in range(count)]
        groups = [list(range(16, 64, 8)), *([row + at for row in rows] for at in range(0, 56, 8))]
        for row in rows:
            kind, offset, size = struct.unpack_from("<I4xQ16xQ", self.content, row)
            end = offset + size if kind == 4 else offset
            notes: dict[int, list[int]] = {}
            while offset < end:
                name_size, note_size, note_kind = struct.unpack_from("<III", self.content, offset)
                length = 12 + (name_size + 3 & ~3) + (note_size + 3 & ~3)
                notes.setdefault(note_kind, []).extend(range(offset, offset + length - 8, 4))
                notes.setdefault(-1, []).append(offset + 4)
                offset += length
            groups += notes.values()
        return groups

    def _mutated(self, offset: int, peers: list[int], sites: list[list[int]]) -> int:
        chance, old = self.chance, self.word(offset)
        bits = chance.choice((8, 16, 32, 32, 64))
        shift = chance.randrange(0, 64, bits)
        mask = (1 << bits) - 1 << shift
        choices = (
            # A peer's word is of the right type, and makes cycles and shared records.
            self.word(chance.choice(peers)),
            self.word(peers[max(peers.index(offset) - chance.randint(1, 3), 0)]),
            self.word(chance.choice(chance.choice(sites))),
            old ^ 1 << chance.randrange(64),
            old + (chance.choice((-16, -8, -1, 1, 8, 16)) << chance.choice((0, 0, 32))),
            old & ~mask | chance.choice(_EDGES) << shift & mask,
            old & ~mask | chance.choice(_EDGES) << shift & mask,
            old & ~mask | chance.getrandbits(64) & mask,
            0,
        )
        return chance.choice([new for new in choices if new != old]) % 2**64

    def damage(self, sites: list[list[int]]) -> Damage:
        """Each site is as likely as any other, however few words it reads."""
        damage = {}
        for _ in range(self.chance.choice((1, 2, 4, 8))):
            peers = self.chance.choice(sites)
            for offset in self.chance.choices(peers, k=self.chance.choice((1, 1, 3))):
                damage[offset] = self._mutated(offset, peers, sites)
        return damage

    @contextlib.contextmanager
    def applied(self, damage: Damage) -> Iterator[None]:
        saved = {offset: self.word(offset) for offset in damage}
        try:
            self._write(damage)
            yield
        finally:
            self._write(saved)

    def _write(self, words: Damage) -> None:
        for offset, word in words.items():
            _WORD.pack_into(self.content, offset, word)

    def _run(self, command: Sequence[object]) -> subprocess.CompletedProcess[bytes]:
        limits, env = ["--core=0", f"--cpu={self.cpu_seconds + 1}"], dict(self.product.env)
        if self._sanitized:
            env["ASAN_OPTIONS"] += f":hard_rss_limit_mb={MEGABYTES}:detect_leaks=0"
            env["ASAN_OPTIONS"] += f":max_allocation_size_mb={MEGABYTES}"
        else:  # the core's own mapping counts as data
            limits.append(f"--data={self.core.stat().st_size + MEGABYTES * 2**20}")
        line = ["/usr/bin/prlimit", *limits, *self.product.command(*command)]
        before = _children_seconds()
        result = subprocess.run(
            line, capture_output=True, env=env, timeout=PATIENCE_SECONDS, check=False
        )
        spent = round(_children_seconds() - before, 2)
        self.tally.slowest = max(self.tally.slowest, (spent, str(command[0])))
        assert spent < self.cpu_seconds, f"no answer in {self.cpu_seconds} s"
        return result

    def answer(self, command: Sequence[object]) -> bytes:
        """All that the command says. Raises AssertionError if it does not survive."""
        result = self._run(command)
        said = result.stderr.decode(errors="replace")
        assert result.returncode in (WHOLE, NO_ANSWER, PARTIAL), f"exit {result.returncode}\n{said}"
        assert "jvmscope: out of memory" not in said, said
        assert result.returncode != NO_ANSWER or said or result.stdout, "no reason is given"
        text = result.stdout.decode()
        assert "\x1b" not in text + said, "an escape reaches the terminal"
        if "--json" in command and result.returncode != NO_ANSWER:
            threads = schema.checked(str(command[0]), text).get("threads", [])
            assert result.returncode == PARTIAL or all(thread["complete"] for thread in threads)
        return result.stdout + result.stderr

    def try_input(self, command: Sequence[object], undamaged: bytes) -> None:
        """Runs the command on the core as it now is, and keeps a copy if that goes wrong."""
        self.tally.inputs += 1
        try:
            self.tally.bites += self.answer(command) != undamaged
        except (AssertionError, ValueError, subprocess.TimeoutExpired) as fault:
            kept = BUILD / "damaged" / f"{self.core.parent.name}-{self.tally.inputs}"
            kept.parent.mkdir(exist_ok=True)
            subprocess.run(["cp", "--sparse=always", self.core, kept], check=True)
            line = " ".join(self.product.command(*command)).replace(str(self.core), str(kept), 1)
            self.tally.faults.append(f"{line}\n{str(fault)[:3000]}")
