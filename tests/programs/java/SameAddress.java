import heapreel.Reel;
import java.lang.ref.WeakReference;

/** Puts a new object in an old array just after each young collection, so that each is born where the last one was. */
public class SameAddress {
  static final Object[] SLOTS = new Object[10_000];
  static volatile Object sink;

  public static void main(String[] args) {
    System.gc();
    for (int round = 0; round < 5; round++) {
      WeakReference<Object> canary = new WeakReference<>(new Object());
      while (canary.get() != null) {
        sink = new byte[16 << 10];
      }
      SLOTS[5000] = new Object();
      Reel.mark("round" + round);
    }
  }
}
