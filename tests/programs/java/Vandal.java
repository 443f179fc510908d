import heapreel.Reel;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Breaks the heap for the length of one mark, in the way that its argument names. */
public class Vandal {
  static final class Holder { Object held; }

  static final int LONGS_IN_A_PAGE = 512;

  static long[] buffer;
  static Holder victim;

  static void poke(Unsafe unsafe, Object base, long offset, int value) {
    unsafe.putInt(base, offset, value); // poke
  }

  public static void main(String[] arguments) throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Unsafe unsafe = (Unsafe) field.get(null);
    long heldOffset = unsafe.objectFieldOffset(Holder.class.getDeclaredField("held"));
    System.gc();
    // A page on each side keeps the JDK's objects off the victim's, where its cleaner could be the first to write.
    buffer = new long[LONGS_IN_A_PAGE];
    victim = new Holder();
    victim.held = new long[LONGS_IN_A_PAGE];

    // The victim's class pointer lies 8 bytes past the buffer's end, and compressed references count in words.
    boolean header = arguments[0].equals("header");
    Object base = header ? buffer : victim;
    long offset = header ? unsafe.arrayBaseOffset(long[].class) + buffer.length * 8 + 8 : heldOffset;
    int sound = unsafe.getInt(base, offset);
    poke(unsafe, base, offset, sound);
    Reel.mark("sound");
    poke(unsafe, base, offset, header ? 0x7fffffff : sound + 4);
    Reel.mark("broken");
    poke(unsafe, base, offset, sound);
  }
}
