import heapreel.Reel;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Holds one of every kind of object and root at the mark "full", prints "ready", and waits for its input to end. */
public class Zoo {
  enum Size {
    SMALL,
    LARGE {};
    final String name = "not the constant's";
  }

  static class Animal {
    static int population = 7;
    int legs = 4;
  }

  static final class Bird extends Animal {
    int legs = 2;
    Object prey;
  }

  public static final class Twin { public static int generation = Integer.getInteger("generation"); }

  static final class InStatic {}
  static final class InLocal {}
  static final class InJniGlobal {}
  static final class InVirtualThread {}
  static final class OnlyWeak {}
  static final class OnlySoft {}
  static final class Dead {}

  static final class Link { Link next; }

  static final Bird BIRD = new Bird();
  static final String HOSTILE = "\u001b[2J\n\"\u0000\u202e";
  static final Object[] BOXES = {true, 'x', (byte) -1, (short) -2, -3, Long.MIN_VALUE, 0.1f, Double.NaN, Size.LARGE};
  static final List<String> LIST = new ArrayList<>(Arrays.asList("zero", null, "\u65e5\u672c"));
  static final Map<Object, Object> HASHED = new HashMap<>();
  static final Map<Object, Object> LINKED = new LinkedHashMap<>();
  static final Map<Object, Object> CONCURRENT = new ConcurrentHashMap<>();
  static final long[] HUMONGOUS = new long[400_000];
  static final Object[] TWINS = new Object[2];
  static IntSupplier lambda;
  static WeakReference<Object> weak;
  static WeakReference<Object> weakShortcut;
  static SoftReference<Object> soft;
  static Link chain;

  static native void holdGlobally(Object object);

  static void fill(Map<Object, Object> map) {
    // These sixteen strings have one hash code, so their bucket becomes a tree.
    for (int bits = 15; bits >= 0; bits--) {
      map.put(Integer.toBinaryString(16 + bits).substring(1).replace("0", "Aa").replace("1", "BB"), bits);
    }
    for (int number = 0; number < 60; number++) {
      map.put(number, "n" + number);
    }
    map.put(-5_000_000_000L, "long");
    map.put(Size.SMALL, "enum");
    map.put("a\"]b", BIRD);
    System.out.println(map.keySet());
  }

  static void populate() throws Exception {
    fill(HASHED);
    fill(LINKED);
    fill(CONCURRENT);
    HUMONGOUS[399_999] = 99;
    for (int index = 0; index < TWINS.length; index++) {
      System.setProperty("generation", "" + index);
      TWINS[index] = ThrowawayLoader.instantiate("Zoo$Twin");
    }
    int captured = LIST.size();
    lambda = () -> captured;
    System.out.println(lambda.getClass().getName());
    BIRD.prey = new Object[] {null, new InStatic()};
    soft = new SoftReference<>(new OnlySoft());
    for (int count = 0; count < 1000; count++) {
      Link link = new Link();
      link.next = chain;
      chain = link;
    }
    System.loadLibrary("test_natives");
    holdGlobally(new InJniGlobal());
  }

  static void park(Object held, CountDownLatch started) {
    started.countDown();
    while (held.hashCode() != 0) {
      LockSupport.park(); // parked
    }
  }

  static void startParked(Thread thread, CountDownLatch started) throws InterruptedException {
    thread.setDaemon(true);
    thread.start();
    started.await();
    while (thread.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
  }

  static void startThreads() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    startParked(new Thread(() -> park(new InLocal(), started), "keeper \u00e9"), started);
    if (Arrays.stream(Thread.class.getMethods()).anyMatch(method -> method.getName().equals("ofVirtual"))) {
      CountDownLatch running = new CountDownLatch(1);
      Runnable task = () -> park(new InVirtualThread(), running);
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      Thread thread = (Thread) Class.forName("java.lang.Thread$Builder")
                          .getMethod("unstarted", Runnable.class)
                          .invoke(builder, task);
      thread.setName("dreamer");
      startParked(thread, running);
    }
  }

  static void addGarbage() {
    weak = new WeakReference<>(new OnlyWeak());
    weakShortcut = new WeakReference<>(((Object[]) BIRD.prey)[1]);
    new Dead();
  }

  public static void main(String[] arguments) throws Exception {
    populate();
    startThreads();
    Reel.mark("young");
    System.gc();
    addGarbage();
    Reel.mark("full");
    System.out.println("ready");
    System.in.read();
  }
}
