import shop.util.logged

fun work(id: Int) {
    logged(id) { // calls logged
        if (id == 3) Harness.pause() // in the lambda
    }
    Sleepy().map { it } // calls map
}

class Sleepy : Iterable<Int> {
    override fun iterator(): Iterator<Int> {
        Harness.pause()
        return listOf(1).iterator()
    }
}

fun main() {
    for (id in 1..4) Harness.startPaused("worker$id") { work(id) }
    Harness.reportTraces()
    Harness.ready()
}
