import java.util.HashMap;
import java.util.Map;

/** Runs one kind of loop for a while to warm up, and then for a while to be timed. Takes KIND WARM_MS TIMED_MS. */
public class WatchedLoop {
  static final class Settings {
    volatile int limit;
    volatile int neighbour;
  }

  static final int BATCH = 2000;
  static final long RARELY_NS = 100_000_000;
  static final Settings SETTINGS = new Settings();

  private final String kind;
  private long stores;
  private long checksum;

  WatchedLoop(String kind) {
    this.kind = kind;
  }

  static int countKeys(boolean withNeighbour) {
    Map<Integer, Integer> counts = new HashMap<>();
    for (int step = 0; step < BATCH; step++) {
      counts.merge(step * 7919 % 500, SETTINGS.limit & 1, Integer::sum);
      if (withNeighbour) {
        SETTINGS.neighbour = step;
      }
    }
    return counts.size();
  }

  static void storeOnly() {
    for (int step = 0; step < BATCH; step++) {
      SETTINGS.limit = step;
    }
  }

  /** Returns the nanoseconds that a step took. */
  double run(long milliseconds) {
    long start = System.nanoTime();
    long written = start - RARELY_NS;
    long steps = 0;
    long now;
    do {
      if (kind.equals("stores")) {
        storeOnly();
        stores += BATCH;
      } else {
        checksum += countKeys(kind.equals("neighbour"));
      }
      steps += BATCH;
      now = System.nanoTime();
      if (now - written >= RARELY_NS) {
        SETTINGS.limit++;
        stores++;
        written = now;
      }
    } while (now - start < milliseconds * 1_000_000);
    return (double) (now - start) / steps;
  }

  public static void main(String[] arguments) {
    // As in a program that has run for a while, the settings are old, and lie among objects that rarely change.
    System.gc();
    WatchedLoop loop = new WatchedLoop(arguments[0]);
    loop.run(Long.parseLong(arguments[1]));
    System.out.println("step_ns " + loop.run(Long.parseLong(arguments[2])));
    System.out.println("stores " + loop.stores);
    System.out.println("checksum " + loop.checksum);
  }
}
