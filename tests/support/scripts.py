"""The script of docs/python.md, for a JVM that runs Scripted.java."""

from support.paths import ROOT


def documented_script() -> str:
    script = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    assert len(script.splitlines()) <= 10
    return script.replace("app.Shop", "Scripted")


def check_documented_script(output: str) -> None:
    assert "worker TIMED_WAITING" in output
    orders = sorted(output.splitlines()[-2:])
    assert orders == ["7 OPEN {'tea': 7, 'milk': 2}", "8 PAID {'tea': 8, 'milk': 2}"]
