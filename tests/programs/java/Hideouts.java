import heapreel.Reel;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Changes objects whose shortest path from a static field does not last. No first touch proves any of the stores. */
public class Hideouts {
  static final int ROUNDS = 4;

  static class Counter {
    // Wherever a page ends, the count shares its own with one of the decoys.
    int decoyBefore;
    int count;
    int decoyAfter;

    void raise() {
      decoyBefore++;
      decoyAfter++;
      count++; // raise
    }
  }

  static class InPool extends Counter {}

  static class OnStack extends Counter {}

  static class Visited extends Counter {}

  static class Keyed extends Counter {}

  static class Shelf {
    Shelf inner;
    Visited counter;
  }

  static final ExecutorService POOL = Executors.newFixedThreadPool(1);
  static final ThreadLocal<InPool> LOCAL = ThreadLocal.withInitial(InPool::new);
  static final Shelf SHELF = new Shelf();
  static final Map<TimeUnit, Keyed> BY_UNIT = new HashMap<>();
  // The shortest way to the shelf's counter, in the first states only.
  static Visited cursor;

  static void raiseInPool() throws Exception {
    Thread worker = POOL.submit(() -> {
                          LOCAL.get().raise();
                          return Thread.currentThread();
                        })
                        .get();
    while (worker.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
  }

  public static void main(String[] args) throws Exception {
    OnStack onStack = new OnStack();
    SHELF.inner = new Shelf();
    SHELF.inner.counter = new Visited();
    BY_UNIT.put(TimeUnit.DAYS, new Keyed());
    raiseInPool();
    cursor = SHELF.inner.counter;
    Reel.mark("start");
    for (int round = 1; round <= ROUNDS; round++) {
      raiseInPool();
      onStack.raise();
      SHELF.inner.counter.raise();
      BY_UNIT.get(TimeUnit.DAYS).raise();
      Reel.mark("round" + round);
      cursor = null;
    }
    System.out.println(onStack.count);
    POOL.shutdown();
  }
}
