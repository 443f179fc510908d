import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Holds a live set, and writes to the heap each millisecond. When its input ends, it tells the longest gap. */
public final class Heartbeat {
  private static final int RECORDS_PER_MIB = 1024;
  private static final int WORDS_PER_RECORD = 126; // 1 KiB with its header.

  private static volatile long longestNs;

  /** Argument: MiB live. */
  public static void main(String[] args) throws IOException {
    long[][][] live = new long[Integer.parseInt(args[0])][RECORDS_PER_MIB][WORDS_PER_RECORD];
    System.gc();
    Thread heart = new Thread(() -> {
      long last = System.nanoTime();
      for (int beat = 0;; beat++) {
        live[beat % live.length][0][0]++;
        LockSupport.parkNanos(1_000_000);
        long now = System.nanoTime();
        longestNs = Math.max(longestNs, now - last);
        last = now;
      }
    });
    heart.setDaemon(true);
    heart.start();
    System.out.println("beating");
    System.in.read();
    System.out.println("longest-ns " + longestNs);
  }
}
