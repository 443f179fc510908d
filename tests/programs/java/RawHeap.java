import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Lets a program say where its objects are, independently of the recorder. */
final class RawHeap {
  static final Unsafe UNSAFE = findUnsafe();

  private static Unsafe findUnsafe() {
    try {
      Field field = Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return (Unsafe) field.get(null);
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }

  /** Right for uncompressed references, and for a heap under 2 GiB, whose references are its addresses. */
  static long addressOf(Object object) {
    Object[] holder = {object};
    long base = Unsafe.ARRAY_OBJECT_BASE_OFFSET;
    return Unsafe.ARRAY_OBJECT_INDEX_SCALE == 8 ? UNSAFE.getLong(holder, base)
                                                : UNSAFE.getInt(holder, base) & 0xffffffffL;
  }

  static long addressOfElement(Object array, long index) {
    return addressOf(array) + UNSAFE.arrayBaseOffset(array.getClass())
        + index * UNSAFE.arrayIndexScale(array.getClass());
  }

  /** Collects until another full collection would leave everything where it is. */
  static void settle() {
    for (int round = 0; round < 4; round++) {
      System.gc();
    }
  }
}
