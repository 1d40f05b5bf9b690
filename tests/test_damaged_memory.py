"""Seeded damage to the VM's records that a core's frames lead to."""

import json
import mmap
import random
import struct

import pytest

from support.damage import segments
from support.product import NO_ANSWER, PARTIAL, WHOLE, java_frames

WORD = struct.Struct("<Q")
RECORD_WORDS = 32
ROUNDS, WORDS_PER_ROUND = 25, 40


class Memory:
    def __init__(self, core, content):
        self.segments, self.content = segments(core), content

    def offset(self, address):
        for start, size, offset in self.segments:
            if start <= address <= start + size - RECORD_WORDS * WORD.size:
                return offset + address - start
        return None

    def words_around(self, roots, chance):
        """The offsets of the words at the roots, and at some of what those point to, in turn."""
        found, level = [], roots
        for _ in range(4):
            starts = [at for address in level if (at := self.offset(address & -WORD.size))]
            words = [at + i * WORD.size for at in starts for i in range(RECORD_WORDS)]
            found += words
            pointers = sorted({WORD.unpack_from(self.content, at)[0] for at in words})
            level = chance.sample(pointers, min(len(pointers), 200))
        return found


@pytest.mark.full
@pytest.mark.jdks(vm="hotspot")
def test_damage_is_survived(jvmscope, launch, jdk):
    program = ["Virtuals"] if jdk.version >= 21 else ["Locking", "calm", "deadlocks"]
    core = launch(jdk, *program, mode="optimized").core()
    threads = jvmscope.json("stack", core, "--all")["threads"]
    frames = [frame for thread in threads for frame in java_frames(thread)]
    roots = sorted({int(frame[key], 16) for frame in frames for key in ("sp", "pc")})
    roots += [address - RECORD_WORDS * WORD.size for address in roots]
    chance = random.Random(jdk.version)
    codes = set()
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        places = Memory(core, content).words_around(roots, chance)
        for _ in range(ROUNDS):
            chosen = chance.sample(places, WORDS_PER_ROUND)
            saved = {at: WORD.unpack_from(content, at)[0] for at in chosen}
            for at, word in saved.items():
                (other,) = WORD.unpack_from(content, chance.choice(places))
                flipped = word ^ 1 << chance.randrange(64)
                WORD.pack_into(content, at, chance.choice([0, 2**64 - 1, other, flipped]))
            for command in (["stack", "--all", "--locals"], ["locks"]):
                result = jvmscope.run(*command, core, "--json", expect=(WHOLE, NO_ANSWER, PARTIAL))
                codes.add(result.returncode)
                if result.returncode == WHOLE:
                    answer = json.loads(result.stdout)
                    assert all(thread["complete"] for thread in answer.get("threads", []))
            for at, word in saved.items():
                WORD.pack_into(content, at, word)
    assert PARTIAL in codes
