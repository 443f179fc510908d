import heapreel.Reel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntSupplier;

/**
 * All that makes a stack hard to walk, and threads that race on the same pages. Virtual ones, where the JDK has them.
 */
public class Turmoil {
  static final int PAGES = 64;
  static final AtomicLongArray COUNTERS = new AtomicLongArray(PAGES * 512);
  static final byte[] BYTES = new byte[PAGES * 4096];

  /** Each copy is a new receiver type, which deoptimises its callers, and is then unloaded. */
  public static final class Plugin implements IntSupplier {
    int calls;

    @Override
    public int getAsInt() {
      return ++calls;
    }
  }

  static long work(int task) throws Exception {
    IntSupplier plugin = (IntSupplier) ThrowawayLoader.instantiate("Turmoil$Plugin");
    long sum = 0;
    for (int step = 0; step < 20_000; step++) {
      int page = step % PAGES;
      long seen;
      do {
        seen = COUNTERS.get(page * 512);
      } while (!COUNTERS.compareAndSet(page * 512, seen, seen + 1)); // count
      sum += plugin.getAsInt();
      if (step % 100 == 0) {
        System.arraycopy(new byte[5000], 0, BYTES, page * 4000, 5000);
        // Some of these straddle two pages.
        RawHeap.UNSAFE.putLong(BYTES, 32L + (task * 200 + step / 100) * 7 % (BYTES.length - 64), step);
        Thread.yield();
      }
    }
    if (task % 40 == 0) {
      Reel.mark("task");
      System.gc();
    }
    return sum;
  }

  static ExecutorService executor() {
    try {
      return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    } catch (ReflectiveOperationException absent) {
      return Executors.newFixedThreadPool(8);
    }
  }

  public static void main(String[] arguments) throws Exception {
    ExecutorService executor = executor();
    List<Future<Long>> results = new ArrayList<>();
    for (int index = 0; index < 200; index++) {
      int task = index;
      results.add(executor.submit(() -> work(task)));
    }
    long sum = 0;
    for (Future<Long> result : results) {
      sum += result.get();
    }
    executor.shutdown();
    long counted = 0;
    for (int page = 0; page < PAGES; page++) {
      counted += COUNTERS.get(page * 512);
    }
    System.out.println(sum + " " + counted);
  }
}
