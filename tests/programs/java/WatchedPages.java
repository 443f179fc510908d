import heapreel.Reel;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Moves a watch on {@code current[0]} from page to page, while other threads use those pages. */
public class WatchedPages {
  static final int CELL_LONGS = 1024;

  static volatile long[] current;
  static volatile boolean done;

  /** Has the kernel read the array, and says whether it got what the array holds. */
  static native boolean kernelReads(long[] array);

  static void underKernelReads() throws InterruptedException {
    long[] cell = OwnPage.fresh(() -> new long[] {1, 2, 3});
    Thread mover = new Thread(() -> {
      for (int round = 0; round < 10_000; round++) {
        current = cell;
        current = null;
      }
      done = true;
    });
    mover.start();
    int failures = 0;
    while (!done) {
      failures += kernelReads(cell) ? 0 : 1;
    }
    mover.join();
    System.out.println("failed reads: " + failures);
  }

  static int mappingsAfterCut() throws Exception {
    Reel.mark("counted");
    return Files.readAllLines(Paths.get("/proc/self/maps")).size();
  }

  static void acrossManyPages() throws Exception {
    long[][] cells = new long[6000][CELL_LONGS];
    RawHeap.settle();
    long[] rounds = {0};
    Thread neighbour = new Thread(() -> {
      for (; !done; rounds[0]++) {
        for (long[] cell : cells) {
          cell[1]++;
          cell[CELL_LONGS / 2]++;
        }
      }
    });
    int before = mappingsAfterCut();
    neighbour.start();
    for (int pass = 0; pass < 2; pass++) {
      for (long[] cell : cells) {
        current = cell;
        cell[0]++;
      }
    }
    done = true;
    neighbour.join();
    int wrong = 0;
    for (long[] cell : cells) {
      wrong += cell[0] == 2 && cell[1] == rounds[0] && cell[CELL_LONGS / 2] == rounds[0] ? 0 : 1;
    }
    System.out.println("wrong cells: " + wrong);
    System.out.println(mappingsAfterCut() - before);
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("test_natives");
    if (arguments[0].equals("reads")) {
      underKernelReads();
    } else {
      acrossManyPages();
    }
  }
}
