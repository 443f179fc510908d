import heapreel.Reel;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Breaks the heap for the length of one mark, in the way that its argument names. */
public class Vandal {
  static final class Holder { Object held; }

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
    victim = OwnPage.fresh(() -> {
      buffer = new long[16];
      Holder holder = new Holder();
      holder.held = new long[16];
      return holder;
    });

    // The victim follows the buffer, and its class pointer ends its header. Compressed references count in words.
    boolean header = arguments[0].equals("header");
    Object base = header ? buffer : victim;
    long offset = header ? unsafe.arrayBaseOffset(long[].class) + buffer.length * 8 + heldOffset - 4 : heldOffset;
    int sound = unsafe.getInt(base, offset);
    poke(unsafe, base, offset, sound);
    Reel.mark("sound");
    OwnPage.disturb();
    poke(unsafe, base, offset, header ? 0x7fffffff : sound + 4);
    Reel.mark("broken");
    poke(unsafe, base, offset, sound);
  }
}
