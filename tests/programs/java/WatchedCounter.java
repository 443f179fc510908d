import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicLong;

/** Eight threads count while collections move the counter. Prints a hash of the numbers that each thread drew. */
public class WatchedCounter {
  static final int THREADS = 8;
  static final int INCREMENTS = 20_000;
  static final AtomicLong COUNT = new AtomicLong();

  static void count(int id, CyclicBarrier barrier) throws Exception {
    long hash = 0;
    for (int step = 0; step < INCREMENTS; step++) {
      // The others are busy counting during each collection, since none can run far ahead.
      if (step % 2500 == 0) {
        barrier.await();
      }
      if (step == 2500 * id + 10 && id % 4 == 2) {
        System.gc();
      } else if (step == 2500 * id + 10) {
        YoungCollection.run();
      }
      hash = hash * 31 + COUNT.incrementAndGet(); // increment
    }
    System.out.println(Thread.currentThread().getName() + " " + hash);
  }

  public static void main(String[] arguments) throws InterruptedException {
    CyclicBarrier barrier = new CyclicBarrier(THREADS);
    Thread[] threads = new Thread[THREADS];
    for (int index = 0; index < THREADS; index++) {
      int id = index;
      threads[id] = new Thread(() -> {
        try {
          count(id, barrier);
        } catch (Exception failure) {
          throw new IllegalStateException(failure);
        }
      }, "counter-" + id);
      threads[id].start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
    System.out.println("total " + COUNT.get());
  }
}
