import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * The load of scripts/soak: rounds of Turmoil and Churn on fresh threads, while the heap swells and shrinks. It runs
 * for the given seconds or until stdin ends, throws if a result is wrong, and prints what it did as JSON.
 */
public class Soak {
  static final int TASKS = 24;
  static final int STEPS = 20_000;
  static final int CHURN_ROUNDS = 6;
  static volatile boolean stopped;
  static long committed = Runtime.getRuntime().totalMemory();
  static int resizes;

  static void check(String what, long actual, long expected) {
    if (actual != expected) {
      throw new AssertionError(what + " is " + actual + ", not " + expected);
    }
  }

  static void noteHeapSize() {
    long now = Runtime.getRuntime().totalMemory();
    resizes += now == committed ? 0 : 1;
    committed = now;
  }

  static void swellAndShrink(int round) {
    List<long[]> ballast = new ArrayList<>();
    for (int index = 0; index < 200 + round % 4 * 150; index++) {
      ballast.add(new long[index % 100 == 0 ? 200_000 : 8_000]);
      ballast.get(index)[index] = round + index;
    }
    System.gc();
    noteHeapSize();
    for (int index = 0; index < ballast.size(); index++) {
      check("ballast", ballast.get(index)[index], round + index);
    }
    ballast.clear();
    // Some collectors give memory back only over several collections.
    for (int count = 0; count < 3; count++) {
      System.gc();
      noteHeapSize();
    }
  }

  static void round(int round, long churned) throws Exception {
    ExecutorService executor = round % 2 == 0 ? Executors.newCachedThreadPool() : Turmoil.executor();
    List<Future<Long>> turmoil = new ArrayList<>();
    List<Future<Long>> churn = new ArrayList<>();
    try {
      for (int index = 0; index < TASKS; index++) {
        int task = (round * TASKS + index) % 200;
        turmoil.add(executor.submit(() -> Turmoil.work(task)));
        if (index % 8 == 0) {
          churn.add(executor.submit(() -> Churn.work(0, CHURN_ROUNDS)));
        }
      }
      swellAndShrink(round);
      for (Future<Long> result : turmoil) {
        check("a plugin's sum", result.get(), STEPS * (STEPS + 1L) / 2);
      }
      for (Future<Long> result : churn) {
        check("the churn's sum", result.get(), churned);
      }
    } finally {
      executor.shutdown();
    }
    long counted = 0;
    for (int page = 0; page < Turmoil.PAGES; page++) {
      counted += Turmoil.COUNTERS.get(page * 512);
    }
    check("the shared count", counted, (round + 1L) * TASKS * STEPS);
  }

  static void inBackground(Callable<?> task) {
    Thread thread = new Thread(new FutureTask<>(task));
    thread.setDaemon(true);
    thread.start();
  }

  public static void main(String[] arguments) throws Exception {
    long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
    inBackground(() -> stopped = System.in.read() < 0);
    // Each cut walks these threads' stacks too.
    for (int count = 0; count < 100; count++) {
      inBackground(() -> {
        for (long[] own = new long[64];; own[0]++) {
          Thread.sleep(200);
        }
      });
    }
    long churned = Churn.work(0, CHURN_ROUNDS);
    int rounds = 0;
    do {
      round(rounds++, churned);
    } while (!stopped && System.nanoTime() < end);
    System.out.printf("{\"rounds\": %d, \"threads\": %d, \"classes_unloaded\": %d, \"heap_resizes\": %d}%n", rounds,
        ManagementFactory.getThreadMXBean().getTotalStartedThreadCount(),
        ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount(), resizes);
  }
}
