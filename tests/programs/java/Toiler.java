import heapreel.Reel;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/** Writes all over an array, or to one field, for so many milliseconds of its own CPU time, with marks if asked. */
public class Toiler {
  static final Toiler ONE = new Toiler();

  long total;
  volatile long neighbour;

  public static void main(String[] arguments) {
    long cpuNs = Long.parseLong(arguments[1]) * 1_000_000;
    int marks = Integer.parseInt(arguments[2]);
    long[] cells = new long[1 << 20];
    SplittableRandom random = new SplittableRandom(1);
    long rounds = 0;
    for (int marked = 0; marked < marks || ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < cpuNs;) {
      for (int write = 0; write < 50_000; write++) {
        if (arguments[0].equals("field")) {
          ONE.neighbour = write;
        } else {
          cells[random.nextInt(cells.length)] += write;
        }
      }
      ONE.total = ++rounds;
      if (marked < marks) {
        Reel.mark("mark " + ++marked);
      }
    }
    System.out.println(rounds);
  }
}
