import heapreel.Reel;
import java.io.IOException;
import java.util.SplittableRandom;

/**
 * Builds a live set, then for a fixed time either sleeps or writes at a fixed rate. The writes do not depend on the
 * live set's size. The harness measures between the marks, and ends the program by closing its input.
 */
public final class Steady {
  private static final int RECORDS_PER_MIB = 1024;
  private static final int WORDS_PER_RECORD = 126; // 1 KiB with its header.
  private static final int WRITTEN_MIB = 512;
  private static final int TICKS_PER_SECOND = 10;

  /** Arguments: MiB live, seconds, and writes a second. */
  public static void main(String[] args) throws IOException, InterruptedException {
    long[][][] live = new long[Integer.parseInt(args[0])][RECORDS_PER_MIB][WORDS_PER_RECORD];
    int seconds = Integer.parseInt(args[1]);
    int writesPerSecond = Integer.parseInt(args[2]);
    SplittableRandom contents = new SplittableRandom(1);
    for (long[][] group : live) {
      for (long[] record : group) {
        record[0] = contents.nextLong();
      }
    }
    System.gc();
    Reel.mark("built");
    // Gets the compiler's work out of the way. The next mark waits until the live set has been saved.
    write(live, 1, writesPerSecond * seconds);
    Reel.mark("begin");

    System.out.println("begin");
    if (writesPerSecond == 0) {
      Thread.sleep(seconds * 1000L);
    } else {
      write(live, seconds, writesPerSecond);
    }
    System.out.println("end");
    System.in.read();
    Reel.mark("end");

    Checksum checksum = new Checksum();
    for (long[][] group : live) {
      for (long[] record : group) {
        checksum.add(record[0]);
      }
    }
    checksum.print();
  }

  private static void write(long[][][] live, int seconds, int writesPerSecond) throws InterruptedException {
    SplittableRandom random = new SplittableRandom(2);
    for (int tick = 0; tick < seconds * TICKS_PER_SECOND; tick++) {
      for (int write = 0; write < writesPerSecond / TICKS_PER_SECOND; write++) {
        live[random.nextInt(WRITTEN_MIB)][random.nextInt(RECORDS_PER_MIB)][0]++;
      }
      Thread.sleep(1000 / TICKS_PER_SECOND);
    }
  }
}
