import heapreel.Reel;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Writes past the end of a buffer. The JVM would crash at some later collection, far from here. */
public class Codec {
  static final class Customer { String name = "ann"; }

  static Unsafe unsafe;
  static long[] frame;
  static Customer customer;
  static long[] reply;

  static void putChecksum(long checksum) {
    unsafe.putLong(frame, unsafe.arrayBaseOffset(long[].class) + 8L * frame.length, checksum);
  }

  public static void main(String[] arguments) throws ReflectiveOperationException {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    unsafe = (Unsafe) field.get(null);
    Class.forName("Codec$Customer");
    frame = new long[1024];
    customer = new Customer();
    reply = new long[1024];
    Reel.mark("connected");
    putChecksum(0x1badc0de1badc0d1L);
    Reel.mark("sent");
  }
}
