import heapreel.Reel;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Runs the native scenarios that its arguments name, or name the group of, each on a critical array. Prints a line for
 * each: its name, its result, and what it left in the array.
 */
public class Scenarios {
  static final byte FILLER = 0x55;
  static final byte[] ARRAY = new byte[600 << 10];

  static native String[] select(String nameOrGroup);

  static native int play(String name, byte[] array);

  static native boolean isRepeatable(String name);

  static native void awaitRequestForCut();

  static native void confirmCut();

  static long checksum() {
    CRC32 sum = new CRC32();
    sum.update(ARRAY);
    return sum.getValue();
  }

  /** With -Dattach=before or after, it waits for a line at that side of loading its library. */
  static void awaitAttach(String moment) throws IOException {
    if (moment.equals(System.getProperty("attach"))) {
      System.out.println("waiting");
      System.in.read();
    }
  }

  public static void main(String[] arguments) throws IOException {
    awaitAttach("before");
    System.loadLibrary("test_scenarios");
    awaitAttach("after");
    Thread cutter = new Thread(() -> {
      for (;;) {
        awaitRequestForCut();
        Reel.mark("armed");
        confirmCut();
      }
    });
    cutter.setDaemon(true);
    cutter.start();
    // From here on nothing collects, which would wait for the critical section that waits for the cutter.
    RawHeap.settle();
    System.out.println(RawHeap.addressOfElement(ARRAY, 0));

    for (String argument : arguments) {
      for (String name : select(argument)) {
        Arrays.fill(ARRAY, FILLER);
        long before = checksum();
        int result = play(name, ARRAY);
        String left = checksum() == before ? "untouched" : isRepeatable(name) ? "" + checksum() : "written";
        System.out.println(name + " " + result + " " + left);
      }
    }
  }
}
