import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * Stores by every route: once interpreted, once from C1's code and once from C2's, given -Xbatch. Each route has a
 * method, a slot and a labelled line, all of one name. After each round it prints "ROUTE PATH VALUE".
 */
public class WatchedRoutes {
  static final class Target {
    int left;
    int plain;
    int right;
    int reflected;
    int handled;
    int unsafe;
    int swapped;
    int unswapped;
    int jni;
    double floating;
    String reference;
    final int[] element = new int[8];
    final AtomicIntegerArray exchanged = new AtomicIntegerArray(4);
    final int[] vector = new int[256];
    final int[] copied = new int[256];
    final String[] copiedReferences = new String[64];
    final int[] filled = new int[256];
    final int[] region = new int[64];
    final byte[] repeated = new byte[512];
    final double[] extended = new double[4];
    final int[] many = new int[128];
  }

  static final byte[] PADDING = new byte[8192];
  static final Target PRACTICE = new Target();
  static final int[] NUMBERS = new int[256];
  static final String[] TEXTS = new String[64];
  static final byte[] MORE_PADDING = new byte[8192];
  static final Target TARGET = new Target();
  static final Field REFLECTED = field("reflected");
  static final long UNSAFE = RawHeap.UNSAFE.objectFieldOffset(field("unsafe"));
  static final long SWAPPED = RawHeap.UNSAFE.objectFieldOffset(field("swapped"));
  static final long UNSWAPPED = RawHeap.UNSAFE.objectFieldOffset(field("unswapped"));
  static final MethodHandle HANDLED = volatileSetter();
  static int shared;

  static native void setField(Target target, int value);

  static native void setRegion(int[] array, int value);

  static native void repeatStore(byte[] array, byte value);

  static native void storeFromX87(double[] array, int index, double value);

  static Field field(String name) {
    try {
      return Target.class.getDeclaredField(name);
    } catch (NoSuchFieldException missing) {
      throw new IllegalStateException(missing);
    }
  }

  /** A VarHandle's, which Java 8 source cannot name. JDK 8 gets a plain setter. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  static MethodHandle volatileSetter() {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      if (System.getProperty("java.version").startsWith("1.")) {
        return lookup.unreflectSetter(field("handled"));
      }
      Object handle = lookup.getClass().getMethod("unreflectVarHandle", Field.class).invoke(lookup, field("handled"));
      Class modes = Class.forName("java.lang.invoke.VarHandle$AccessMode");
      Object setter = Class.forName("java.lang.invoke.VarHandle")
                          .getMethod("toMethodHandle", modes)
                          .invoke(handle, Enum.valueOf(modes, "SET_VOLATILE"));
      return ((MethodHandle) setter).asType(MethodType.methodType(void.class, Target.class, int.class));
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  static void plain(Target target, int value) {
    target.left = -value;
    target.plain = value; // plain
    target.right = -value;
  }

  static void floating(Target target, int value) {
    target.floating = value + 0.5; // floating
  }

  static void reference(Target target) {
    target.reference = TEXTS[0]; // reference
  }

  static void element(Target target, int value) {
    target.element[3] = value; // element
  }

  static void neighbours(Target target, int value) {
    target.element[2] = -value;
    target.element[4] = -value;
  }

  static void reflected(Target target, int value) throws IllegalAccessException {
    REFLECTED.setInt(target, value); // reflected
  }

  static void handled(Target target, int value) throws Throwable {
    HANDLED.invokeExact(target, value); // handled
  }

  static void unsafe(Target target, int value) {
    RawHeap.UNSAFE.putInt(target, UNSAFE, value); // unsafe
  }

  static void swapped(Target target, int value) {
    RawHeap.UNSAFE.compareAndSwapInt(target, SWAPPED, target.swapped, value); // swapped
  }

  static void unswapped(Target target, int value) {
    RawHeap.UNSAFE.compareAndSwapInt(target, UNSWAPPED, -1, value);
    RawHeap.UNSAFE.compareAndSwapInt(target, SWAPPED, -1, value + 1);
  }

  static void exchanged(Target target, int value) {
    target.exchanged.getAndSet(1, value); // exchanged
  }

  static void vector(Target target, int value) {
    int[] array = target.vector;
    for (int index = 0; index < array.length; index++) {
      array[index] += value; // vector
    }
  }

  static void copied(Target target) {
    System.arraycopy(NUMBERS, 0, target.copied, 0, target.copied.length); // copied
  }

  static void copiedReferences(Target target) {
    System.arraycopy(TEXTS, 0, target.copiedReferences, 0, target.copiedReferences.length); // copiedReferences
  }

  static void filled(Target target, int value) {
    Arrays.fill(target.filled, value); // filled
  }

  static void jni(Target target, int value) {
    setField(target, value); // jni
  }

  static void region(Target target, int value) {
    setRegion(target.region, value); // region
  }

  static void repeated(Target target, int value) {
    repeatStore(target.repeated, (byte) value); // repeated
  }

  static void storeAll(Target target, int value) throws Throwable {
    plain(target, value); // call plain
    floating(target, value);
    reference(target);
    element(target, value);
    neighbours(target, value);
    reflected(target, value); // call reflected
    handled(target, value); // call handled
    unsafe(target, value); // call unsafe
    swapped(target, value); // call swapped
    unswapped(target, value);
    exchanged(target, value); // call exchanged
    vector(target, value);
    copied(target); // call copied
    copiedReferences(target);
    filled(target, value); // call filled
    jni(target, value);
    region(target, value);
    repeated(target, value);
  }

  static void show(String route, String steps, Object value) {
    System.out.println(route + " WatchedRoutes.TARGET." + route + steps + " " + value);
  }

  static void round(int practices, int value) throws Throwable {
    Arrays.fill(NUMBERS, value);
    Arrays.fill(TEXTS, "text" + value);
    for (int count = 0; count < practices; count++) {
      storeAll(PRACTICE, count);
    }
    storeAll(TARGET, value);
    show("plain", "", TARGET.plain);
    show("floating", "", TARGET.floating);
    show("reference", "", '"' + TARGET.reference + '"');
    show("element", "[3]", TARGET.element[3]);
    show("reflected", "", TARGET.reflected);
    show("handled", "", TARGET.handled);
    show("unsafe", "", TARGET.unsafe);
    show("swapped", "", TARGET.swapped);
    show("exchanged", ".array[1]", TARGET.exchanged.get(1));
    show("vector", "[130]", TARGET.vector[130]);
    show("copied", "[130]", TARGET.copied[130]);
    show("copiedReferences", "[30]", '"' + TARGET.copiedReferences[30] + '"');
    show("filled", "[130]", TARGET.filled[130]);
    show("jni", "", TARGET.jni);
    show("region", "[30]", TARGET.region[30]);
    show("repeated", "[300]", TARGET.repeated[300]);
  }

  public static void main(String[] arguments) throws Throwable {
    System.loadLibrary("test_natives");
    round(0, 11);
    round(600, 22);
    round(20_000, 33);
    for (int index = 0; index < TARGET.many.length; index++) {
      TARGET.many[index] = 1000 + index; // many
    }
    shared = 1; // shared
    shared = 0; // shared again

    TARGET.extended[1] = 1.5;
    storeFromX87(TARGET.extended, 1, 2.5);
    if (TARGET.extended[1] != 2.5) {
      throw new AssertionError("the x87 store was lost");
    }
    heapreel.Reel.mark("x87");
    TARGET.extended[1] = 3.5; // after the gap
  }
}
