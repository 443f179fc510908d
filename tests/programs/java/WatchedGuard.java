import java.util.concurrent.atomic.AtomicLong;

/** An atomic store that loses its position to the call after it, beside a throw that never runs. */
public class WatchedGuard {
  static final AtomicLong PRACTICE = new AtomicLong();
  static final byte[] PADDING = new byte[8192];
  static final AtomicLong COUNT = new AtomicLong();

  static void notInlined() {}

  static void count(AtomicLong counter, int times) {
    for (int step = 0; step < times; step++) {
      if (counter == null) {
        throw new IllegalArgumentException("no counter");
      }
      counter.incrementAndGet(); // increment
      notInlined();
    }
  }

  public static void main(String[] arguments) {
    for (int round = 0; round < 20_000; round++) {
      count(PRACTICE, 3);
    }
    count(COUNT, 3);
  }
}
