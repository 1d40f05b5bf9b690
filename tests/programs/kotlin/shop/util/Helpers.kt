package shop.util

import Harness

inline fun logged(id: Int, body: () -> Unit) {
    if (id == 1) Harness.pause() // in logged
    nested(id)
    body()
}

inline fun nested(id: Int) {
    if (id == 2) Harness.pause() // in nested
}
