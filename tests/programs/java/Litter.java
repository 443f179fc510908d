import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes objects that are held in many ways, among far more garbage. Obeys one command a line, and then does nothing.
 */
public class Litter {
  static final Random RANDOM = new Random(1);
  static final List<Kept> OLD = new ArrayList<>();
  static final List<Reference<?>> REFERENCES = new ArrayList<>();
  static final ThreadLocal<Kept> OF_THREAD = new ThreadLocal<>();
  static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
  static volatile Object sink;
  static volatile boolean spins = true;
  static int scraps;
  static int rounds;

  static class Kept {
    final long number = RANDOM.nextLong();
    final String text = "kept " + number;
    final Object[] parts = {new int[RANDOM.nextInt(2000)], new double[] {number}, null};
  }

  static final class Finalizable extends Kept {
    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
      sink = this;
    }
  }

  static final class Scrap {
    final Object earlier;
    final byte[] bytes = new byte[RANDOM.nextInt(600)];

    Scrap(Object earlier) {
      this.earlier = earlier;
      scraps++;
    }
  }

  static Kept amongScraps(Kept kept) {
    for (int count = 0; count < 100; count++) {
      sink = new Scrap(new Scrap(kept));
    }
    sink = null;
    return kept;
  }

  /** Compiled code holds the object in a register or a spill slot alone. */
  static long spin(Kept[] handed, CountDownLatch taken) {
    Kept kept = handed[0];
    handed[0] = null;
    taken.countDown();
    long turns = 0;
    while (spins) {
      turns += kept.number;
    }
    return turns + kept.text.length();
  }

  static void park(CountDownLatch made) {
    Kept local = new Kept();
    made.countDown();
    while (spins) {
      LockSupport.park();
    }
    sink = local;
  }

  static void start(Runnable work) {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    thread.start();
  }

  static void startHolders() throws Exception {
    CountDownLatch ready = new CountDownLatch(3);
    Kept[] handed = {amongScraps(new Kept())};
    start(() -> spin(handed, ready));
    Runnable parker = () -> park(ready);
    start(parker);
    try {
      Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, parker);
    } catch (NoSuchMethodException olderJdk) {
      start(parker);
    }
    ready.await();
  }

  static void litter() throws Exception {
    if (++rounds == 2) {
      startHolders();
    }
    for (int count = 0; count < 50; count++) {
      OLD.get(RANDOM.nextInt(OLD.size())).parts[2] = amongScraps(new Kept());
      OLD.add(amongScraps(new Kept()));
      REFERENCES.add(new WeakReference<>(amongScraps(new Kept())));
      REFERENCES.add(new SoftReference<>(amongScraps(new Kept())));
      REFERENCES.add(new PhantomReference<>(amongScraps(new Kept()), QUEUE));
      amongScraps(new Finalizable());
      Zoo.holdGlobally(amongScraps(new Kept()));
    }
    OF_THREAD.set(amongScraps(new Kept()));
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("test_natives");
    for (int count = 0; count < 1000; count++) {
      OLD.add(new Kept());
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      if (command.equals("litter")) {
        litter();
      } else if (command.equals("collect")) {
        System.gc();
      } else {
        Reel.mark(command);
      }
      System.out.println(scraps);
    }
  }
}
