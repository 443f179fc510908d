import heapreel.Reel;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Holds what HPROF readers trip over. It marks "ready", says so, and waits for its input to end. */
public final class Menagerie {
  static class Animal {
    boolean tame = true;
    byte legs = -4;
    char initial = '\u00e9';
    short age = -300;
    int id;
    Object friend;
  }

  static final class Bird extends Animal {
    int id = 77; // Hides the superclass's.
    long flown = Long.MIN_VALUE + 5;
    float span = 1.5f;
    double weight = -0.001;
    String name = "kestrel-password";
    String wide = "\u9df9";
  }

  enum Diet { SEEDS, FISH }

  static final class HeldByThread {}

  static final class HeldByVirtualThread {}

  static final class Dead {}

  /** Defined a second time, as a hidden class, where the JDK has those. */
  static final class Hidden { int secret = 11; }

  static final List<Object> KEPT = new ArrayList<>();
  static final Object[] ARRAYS = {new boolean[] {true, false}, new byte[] {1, -2}, new char[] {'a', '\u9df9'},
      new short[] {-3, 4}, new int[] {0x01020304}, new long[] {0x0102030405060708L}, new float[] {2.5f},
      new double[] {-7.25}, new Bird[][] {{new Bird(), null}, {}}};
  static long[] large = new long[300_000];
  static long pin = 0x1122334455667788L;
  static Diet diet = Diet.FISH;
  static WeakReference<Object> weak;

  private static void parkHolding(Object held) {
    while (held.hashCode() != 0 || KEPT != null) {
      LockSupport.park();
    }
  }

  private static void awaitParked(Thread thread) {
    while (thread.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
  }

  private static void addHiddenClass() throws Exception {
    Class<?> option = Class.forName("java.lang.invoke.MethodHandles$Lookup$ClassOption");
    Object none = java.lang.reflect.Array.newInstance(option, 0);
    byte[] bytes = (byte[]) java.io.InputStream.class.getMethod("readAllBytes")
                       .invoke(Menagerie.class.getResourceAsStream("Menagerie$Hidden.class"));
    Object lookup = java.lang.invoke.MethodHandles.lookup();
    lookup = lookup.getClass()
                 .getMethod("defineHiddenClass", byte[].class, boolean.class, none.getClass())
                 .invoke(lookup, bytes, true, none);
    KEPT.add(((java.lang.invoke.MethodHandles.Lookup) lookup).lookupClass().getDeclaredConstructor().newInstance());
  }

  private static void fill(int jdk) {
    for (int id = 0; id < 200; id++) {
      Animal animal = id % 2 == 0 ? new Animal() : new Bird();
      animal.id = id;
      animal.friend = id == 0 ? diet : KEPT.get(id / 2);
      KEPT.add(animal);
    }
    int captured = KEPT.size();
    KEPT.add((IntSupplier) () -> captured);
    large[large.length - 1] = 9;
    try {
      if (jdk >= 15) {
        addHiddenClass();
      }
      if (jdk >= 21) {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        for (int count = 0; count < 5; count++) {
          Thread thread = (Thread) start.invoke(null, (Runnable) () -> parkHolding(new HeldByVirtualThread()));
          KEPT.add(thread);
          awaitParked(thread);
        }
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    // Leaves fillers behind, and is followed by garbage that no collection has seen.
    System.gc();
    for (int count = 0; count < 30; count++) {
      weak = new WeakReference<>(new Dead());
    }
  }

  public static void main(String[] arguments) throws Exception {
    Thread filler = new Thread(() -> fill(Integer.parseInt(arguments[0])));
    filler.start();
    filler.join();
    Thread keeper = new Thread(() -> parkHolding(new HeldByThread()), "keeper");
    keeper.setDaemon(true);
    keeper.start();
    awaitParked(keeper);
    Reel.mark("ready");
    System.out.println("ready");
    while (System.in.read() >= 0) {
    }
  }
}
