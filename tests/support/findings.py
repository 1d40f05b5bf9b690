"""What the tests of `why` share."""

from pathlib import Path

from support.jvm import Jvm
from support.product import PARTIAL, WHOLE, Json, Product

# The targets that can be had from one JVM, the last of which ends it.
KINDS_OF_TARGET = ("live", "capture", "redacted", "core")


def target_of(product: Product, jvm: Jvm, kind: str) -> str | Path:
    if kind in ("live", "core"):
        return jvm.target(kind)
    path = jvm.directory / kind
    options = ["--redact"] if kind == "redacted" else []
    product.run("capture", jvm.pid, "-o", path, *options, expect=(WHOLE, PARTIAL))
    return path


def problems(answer: Json) -> list[Json]:
    return [finding for finding in answer["findings"] if finding["severity"] == "problem"]


def first_problem(product: Product, target: object) -> Json:
    answer = product.json("why", target)
    assert problems(answer), answer
    assert answer["findings"][0] == problems(answer)[0]
    assert answer["findings"][0]["evidence"] and answer["findings"][0]["next"]
    finding: Json = answer["findings"][0]
    return finding


def assert_healthy(product: Product, target: object) -> Json:
    answer = product.json("why", target, expect=(WHOLE, PARTIAL))
    assert not problems(answer), problems(answer)
    return answer
