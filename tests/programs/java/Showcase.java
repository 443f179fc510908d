import heapreel.Reel;
import java.util.ArrayList;
import java.util.List;

/** For the report. One thread writes early; a later one leaks, and its name, a mark and a string are the argument. */
public class Showcase {
  static final List<long[]> HOARD = new ArrayList<>();
  static final int[] EARLY = new int[64 << 10];
  static final int[] LATE = new int[512 << 10];
  static final int[] TALLY = new int[1];
  static String note = "plain";
  static int round;

  static void writeEarly() {
    for (int index = 0; index < EARLY.length; index += 1024) {
      EARLY[index]++;
    }
  }

  static void writeLate() {
    for (int index = 0; index < LATE.length; index += 1024) {
      LATE[index]++;
    }
  }

  static void hoard() {
    for (int count = 0; count < 64; count++) {
      HOARD.add(new long[1024]);
    }
  }

  static void runRounds(String threadName, int rounds, Runnable work) throws InterruptedException {
    Thread thread = new Thread(() -> {
      for (int count = 0; count < rounds; count++) {
        work.run();
        round++;
        Reel.mark("round");
      }
    }, threadName);
    thread.start();
    thread.join();
  }

  public static void main(String[] arguments) throws InterruptedException {
    String oddName = arguments[0];
    System.gc();
    Reel.mark(oddName);
    runRounds("early", 4, Showcase::writeEarly);
    for (int count = 0; count < 20_000; count++) {
      TALLY[0]++;
    }
    Reel.mark("middle");
    runRounds(oddName, 12, () -> {
      note = oddName;
      writeLate();
      hoard();
      TALLY[0]++;
    });
  }
}
