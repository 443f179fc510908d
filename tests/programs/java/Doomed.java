import java.util.ArrayList;
import java.util.List;

/** Sets LAST_WORD, then ends in the way that its argument names, while another thread keeps changing the heap. */
public class Doomed {
  static int LAST_WORD;
  static final List<Ballast> KEPT = new ArrayList<>();
  static Object victim;
  static volatile Object sink;

  static final class Ballast { final byte[] bytes = new byte[16 << 10]; }

  static native void segfault();

  static native void abort();

  static native void failAssertion();

  static native void exit(int status);

  static void fill(List<Ballast> list) {
    for (;;) {
      list.add(new Ballast());
    }
  }

  static void keepBusy() {
    Thread busy = new Thread(() -> {
      for (;;) {
        sink = new Object[] {new int[8], "busy"};
        Thread.yield();
      }
    });
    busy.setDaemon(true);
    busy.start();
  }

  /** The collector follows a wild reference in a live object. */
  static void crashCollector() {
    Object[] holder = new Object[2];
    victim = holder;
    Object broken = new Object[1];
    holder[0] = broken;
    RawHeap.UNSAFE.putInt(broken, 8L, 0xfffffff0);
    for (;;) {
      sink = new byte[64 << 10];
    }
  }

  public static void main(String[] arguments) {
    System.loadLibrary("test_natives");
    String way = arguments[0];
    if (!way.startsWith("oom")) {
      keepBusy();
    }
    LAST_WORD = 4711;
    switch (way) {
      case "segfault":
        segfault();
        break;
      case "abort":
        abort();
        break;
      case "assertion":
        failAssertion();
        break;
      case "native-exit":
        exit(7);
        break;
      case "collection":
        crashCollector();
        break;
      case "oom-local":
        fill(new ArrayList<>());
        break;
      case "oom-static":
        fill(KEPT);
        break;
      case "oom-survived":
        int errors = 0;
        for (int round = 0; round < 20; round++) {
          try {
            fill(new ArrayList<>());
          } catch (OutOfMemoryError full) {
            errors++;
          }
        }
        System.out.println(errors);
        break;
      default:
        throw new IllegalArgumentException(way);
    }
  }
}
