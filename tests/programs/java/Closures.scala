// Closures ROUNDS: spends its time in classes and methods that the compiler names.
trait Foo { def bar(start: Int): Int }

object Closures {
  val next = Array.tabulate(1024)(i => (5 * i + 1) % 1024)

  def spin(start: Int): Int = {
    var at = start
    var steps = 0
    while (steps < 20000) { at = next(at); steps += 1 }
    at
  }

  def main(args: Array[String]): Unit = {
    for (round <- 1 to args(0).toInt) {
      val foos = List(1, 2).map { number => // the outer closure starts
        new Foo {
          def bar(start: Int) = spin(start + number) // the anonymous class
        }
      }
      foos.foreach(foo => foo.bar(round % 1000)) // the inner closure
    }
  }
}
