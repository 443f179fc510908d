package java.lang;

import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import sun.misc.Unsafe;

/**
 * What rewritten code calls around a store. It is in java.lang so that every loader and module sees it. It runs inside
 * any code, the JDK's own included, so it must not allocate, load a class or call anything that stores.
 *
 * <p>Parameters come in whatever order src/classfile/probe_code.cpp can stack them most cheaply.
 */
public final class HeapreelProbe {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final long SITES = siteTable();

  static {
    // Has these initialised and linked now, and not in the middle of a store.
    Float.floatToRawIntBits(0);
    Double.doubleToRawLongBits(0);
  }

  private HeapreelProbe() {}

  /**
   * The address of an int for each site: 0 if unresolved, negative if not traced, and otherwise traced. For an instance
   * field it is then the offset in the object. The int of site 0 is a switch: while it is 0, nothing is logged.
   */
  static native long siteTable();

  /** Fills in the site's int, and returns it. The owner of a static is null. */
  @Hidden static native int resolve(Object owner, int site);

  /** The address of two ints for each traced field of a copy: its site, and its size or 0 for a reference. Then 0. */
  @Hidden static native long copiedFields(Object copy, int site);

  /** Values are raw bits, of which only the slot's width counts. The place is {@code index << 32 | site}. */
  @Hidden static native void log(Object owner, long old, long value, long place);

  @Hidden static native void logReference(Object owner, Object old, Object value, long place);

  // Before a putfield. A float or a double is read as its bits.

  @ForceInline
  @Hidden
  public static int peekByte(Object owner, int site) {
    int offset = offsetIn(owner, site);
    return offset > 0 ? UNSAFE.getByte(owner, offset) : 0;
  }

  @ForceInline
  @Hidden
  public static int peekShort(Object owner, int site) {
    int offset = offsetIn(owner, site);
    return offset > 0 ? UNSAFE.getShort(owner, offset) : 0;
  }

  @ForceInline
  @Hidden
  public static int peekInt(Object owner, int site) {
    int offset = offsetIn(owner, site);
    return offset > 0 ? UNSAFE.getInt(owner, offset) : 0;
  }

  @ForceInline
  @Hidden
  public static long peekLong(Object owner, int site) {
    int offset = offsetIn(owner, site);
    return offset > 0 ? UNSAFE.getLong(owner, offset) : 0;
  }

  @ForceInline
  @Hidden
  public static Object peekReference(Object owner, int site) {
    int offset = offsetIn(owner, site);
    return offset > 0 ? UNSAFE.getObject(owner, offset) : null;
  }

  // After a putfield.

  @ForceInline
  @Hidden
  public static void wroteBooleanField(int old, Object owner, int value, int site) {
    if (logsField(site)) {
      tryLog(owner, old, value & 1, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteField(int old, Object owner, int value, int site) {
    if (logsField(site)) {
      tryLog(owner, old, value, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteField(int old, Object owner, float value, int site) {
    if (logsField(site)) {
      tryLog(owner, old, Float.floatToRawIntBits(value), site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteField(Object old, Object owner, Object value, int site) {
    if (logsField(site)) {
      tryLogReference(owner, old, value, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteField(Object owner, long old, long value, int site) {
    if (logsField(site)) {
      tryLog(owner, old, value, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteField(Object owner, long old, double value, int site) {
    if (logsField(site)) {
      tryLog(owner, old, Double.doubleToRawLongBits(value), site);
    }
  }

  // After a putstatic.

  @ForceInline
  @Hidden
  public static void wroteBooleanStatic(int old, int value, int site) {
    if (logsStatic(site)) {
      tryLog(null, old, value & 1, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteStatic(int old, int value, int site) {
    if (logsStatic(site)) {
      tryLog(null, old, value, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteStatic(float old, float value, int site) {
    if (logsStatic(site)) {
      tryLog(null, Float.floatToRawIntBits(old), Float.floatToRawIntBits(value), site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteStatic(long old, long value, int site) {
    if (logsStatic(site)) {
      tryLog(null, old, value, site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteStatic(double old, double value, int site) {
    if (logsStatic(site)) {
      tryLog(null, Double.doubleToRawLongBits(old), Double.doubleToRawLongBits(value), site);
    }
  }

  @ForceInline
  @Hidden
  public static void wroteStatic(Object old, Object value, int site) {
    if (logsStatic(site)) {
      tryLogReference(null, old, value, site);
    }
  }

  // Before a store to an array. Where that is about to throw, these give 0.

  /** One bytecode serves both byte[] and boolean[]. */
  @ForceInline
  @Hidden
  public static int peekByteElement(Object array, int index) {
    if (array instanceof byte[]) {
      byte[] bytes = (byte[]) array;
      return index >= 0 && index < bytes.length ? bytes[index] : 0;
    }
    boolean[] flags = (boolean[]) array;
    return flags != null && index >= 0 && index < flags.length && flags[index] ? 1 : 0;
  }

  @ForceInline
  @Hidden
  public static int peekElement(char[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static int peekElement(short[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static int peekElement(int[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static float peekElement(float[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static long peekElement(long[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static double peekElement(double[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : 0;
  }

  @ForceInline
  @Hidden
  public static Object peekElement(Object[] array, int index) {
    return array != null && index >= 0 && index < array.length ? array[index] : null;
  }

  // After a store to an array.

  @ForceInline
  @Hidden
  public static void wroteByteElement(Object array, int index, int value, int old, int site) {
    if (isOn()) {
      tryLog(array, old, array instanceof byte[] ? value : value & 1, place(index, site));
    }
  }

  @ForceInline
  @Hidden
  public static void wroteElement(Object array, int index, int value, int old, int site) {
    if (isOn()) {
      tryLog(array, old, value, place(index, site));
    }
  }

  @ForceInline
  @Hidden
  public static void wroteElement(Object array, int index, float value, float old, int site) {
    if (isOn()) {
      tryLog(array, Float.floatToRawIntBits(old), Float.floatToRawIntBits(value), place(index, site));
    }
  }

  @ForceInline
  @Hidden
  public static void wroteElement(Object array, int index, Object value, Object old, int site) {
    if (isOn()) {
      tryLogReference(array, old, value, place(index, site));
    }
  }

  @ForceInline
  @Hidden
  public static void wroteElement(Object array, int index, long old, long value, int site) {
    if (isOn()) {
      tryLog(array, old, value, place(index, site));
    }
  }

  @ForceInline
  @Hidden
  public static void wroteElement(Object array, int index, double old, double value, int site) {
    if (isOn()) {
      tryLog(array, Double.doubleToRawLongBits(old), Double.doubleToRawLongBits(value), place(index, site));
    }
  }

  /** After Object.clone(). No other thread has the copy yet. */
  @Hidden
  public static void copied(Object copy, int call) {
    if (!isOn() || copy == null) {
      return;
    }
    try {
      for (long next = copiedFields(copy, call); UNSAFE.getInt(next) != 0; next += 8) {
        logCopied(copy, UNSAFE.getInt(next), UNSAFE.getInt(next + 4));
      }
    } catch (StackOverflowError e) {
      // Better to lose the entries than to throw where the program cannot.
    }
  }

  @Hidden
  private static void logCopied(Object copy, int site, int size) {
    int offset = entry(site);
    if (size == 0) {
      Object value = UNSAFE.getObject(copy, offset);
      if (value != null) {
        logReference(copy, null, value, site);
      }
      return;
    }
    long value = size == 1 ? UNSAFE.getByte(copy, offset)
        : size == 2        ? UNSAFE.getShort(copy, offset)
        : size == 4        ? UNSAFE.getInt(copy, offset)
                           : UNSAFE.getLong(copy, offset);
    if (value != 0) {
      log(copy, 0, value, site);
    }
  }

  /** Volatile, or a compiled loop might never see the switch change. */
  @ForceInline
  @Hidden
  private static boolean isOn() {
    return UNSAFE.getIntVolatile(null, SITES) != 0;
  }

  @ForceInline
  @Hidden
  private static int entry(int site) {
    return UNSAFE.getInt(SITES + 4L * site);
  }

  @ForceInline
  @Hidden
  private static int resolvedEntry(Object owner, int site) {
    try {
      int entry = entry(site);
      return entry != 0 ? entry : resolve(owner, site);
    } catch (StackOverflowError e) {
      return 0;
    }
  }

  @ForceInline
  @Hidden
  private static int offsetIn(Object owner, int site) {
    return owner == null ? 0 : resolvedEntry(owner, site);
  }

  @ForceInline
  @Hidden
  private static boolean logsField(int site) {
    return entry(site) > 0 && isOn();
  }

  @ForceInline
  @Hidden
  private static boolean logsStatic(int site) {
    return isOn() && resolvedEntry(null, site) > 0;
  }

  @ForceInline
  @Hidden
  private static long place(int index, int site) {
    return (long) index << 32 | site;
  }

  @ForceInline
  @Hidden
  private static void tryLog(Object owner, long old, long value, long place) {
    try {
      log(owner, old, value, place);
    } catch (StackOverflowError e) {
      // Better to lose the entry than to throw where the program cannot.
    }
  }

  @ForceInline
  @Hidden
  private static void tryLogReference(Object owner, Object old, Object value, long place) {
    try {
      logReference(owner, old, value, place);
    } catch (StackOverflowError e) {
      // Better to lose the entry than to throw where the program cannot.
    }
  }
}
