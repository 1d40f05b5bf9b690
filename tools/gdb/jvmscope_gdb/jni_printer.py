"""Has gdb say what a jobject, a jmethodID, a jfieldID or a JNIEnv pointer stands for."""

import re

import gdb

from .frame_filter import Text, spelled
from .session import WORD_MASK
from .tracker import Trackers

_POINTEES = re.compile(r"_j(object|class|string|throwable|\w*[aA]rray|methodID|fieldID)|JNIEnv_")
_AS_ARGUMENT = "as a JNI reference, "


def _is_jni_type(declared: gdb.Type) -> bool:
    pointer = declared.strip_typedefs()
    if pointer.code != gdb.TYPE_CODE_PTR:
        return False
    target = pointer.target().strip_typedefs()
    if target.code == gdb.TYPE_CODE_PTR:
        return bool(target.target().strip_typedefs().tag == "JNINativeInterface_")
    return bool(_POINTEES.fullmatch(target.tag or ""))


class JniPrinter:
    name = "jvmscope-jni"
    enabled = True

    def __init__(self, trackers: Trackers) -> None:
        self._trackers = trackers
        self._explain = trackers.safely(self._explanation, None)

    def __call__(self, value: gdb.Value) -> Text | None:
        return self._explain(value) if _is_jni_type(value.type) else None

    def _explanation(self, value: gdb.Value) -> Text | None:
        tracker = self._trackers.current()
        try:
            word = int(value) & WORD_MASK
        except gdb.error:  # optimized out, or in memory that is gone
            return None
        if not word or not tracker.has_vm or tracker.running:
            return None
        explanation = tracker.moment().read("read_explanation", word)
        text = tracker.lib.text(tracker.lib.explanation_text(explanation))
        if _AS_ARGUMENT in text and text.startswith("stack "):
            text = "JNI local reference to " + text.partition(_AS_ARGUMENT)[2]
        is_known = text.startswith(("JNI ", "jmethodID ", "jfieldID ", "the "))
        return Text(spelled(f"{word:#x} <{text}>")) if is_known else None
