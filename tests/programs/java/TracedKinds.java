import heapreel.Reel;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** Stores of every kind, with and without bytecodes. It prints what the program itself could notice of a probe. */
public class TracedKinds {
  enum Colour { RED, GREEN }

  static class Base implements Cloneable {
    int inherited;
    static int shared;

    Object copy() throws CloneNotSupportedException {
      return super.clone(); // copy
    }
  }

  @SuppressWarnings("serial")
  static class Box extends Base implements Serializable {
    boolean flag;
    byte tiny;
    char letter;
    short small;
    int count;
    long wide;
    float ratio;
    double precise;
    String name;
    Colour colour;
    Object thing;
    volatile int hidden;
    static long total;
    static String motto;
    final int[] cells = new int[3];
    final boolean[] switches = new boolean[2];
    final Object[] words = new String[2];

    Box() {
      count = 7; // constructor
    }

    class Lid {
      int hinge = count; // inner
    }

    void fill() {
      cells[2] = -5; // element
      switches[1] = true; // switch
      words[0] = "word"; // word
    }

    void storeWrongly(Object thing, int index) {
      words[index] = thing;
    }
  }

  static final class SmallBox extends Box {}

  static final class Unrelated {
    int count;
    int inherited;
  }

  public static final class Guest {
    static int visits;
    int seat;

    public Guest() {
      seat = 12; // guest
      visits = 1; // visits
    }
  }

  static Box box;
  static Box.Lid lid;
  static Box nothing;
  static Object twin;
  static Object guest;
  static final List<String> LIST = new ArrayList<>();

  static void storeEveryType() {
    box.flag = true; // flag
    box.tiny = -3; // tiny
    box.letter = '\u9000'; // letter
    box.small = -300; // small
    box.wide = Long.MIN_VALUE; // wide
    box.ratio = -1.5f; // ratio
    box.precise = 2.25; // precise
    box.name = new String("caf\u00e9"); // name
    box.colour = Colour.GREEN; // colour
    box.thing = 123456; // thing
    box.inherited = 9; // inherited
    Box.total = -8; // total
    Box.motto = "onwards"; // motto
    Box.shared = 4; // shared
  }

  static void storeBehindProbes() throws Exception {
    Field hidden = Box.class.getDeclaredField("hidden");
    box.hidden = 1; // before reflection
    hidden.setInt(box, 2);
    box.hidden = 3; // after reflection
    AtomicIntegerFieldUpdater.newUpdater(Box.class, "hidden").set(box, 4);
    box.fill();
    System.arraycopy(new int[] {6}, 0, box.cells, 2, 1);
    Reel.mark("unseen");
    hidden.setInt(box, 5);
  }

  static void printFailure(Runnable store) {
    try {
      store.run();
    } catch (RuntimeException failure) {
      System.out.println(failure + " at " + failure.getStackTrace()[0] + ", " + failure.getStackTrace().length);
    }
  }

  static void runOnVirtualThread(Runnable work) throws Exception {
    Thread thread = new Thread(work, "light");
    if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      thread = (Thread) Class.forName("java.lang.Thread$Builder")
                   .getMethod("unstarted", Runnable.class)
                   .invoke(builder, work);
      thread.setName("light");
    }
    thread.start();
    thread.join();
  }

  public static void main(String[] arguments) throws Exception {
    box = new SmallBox();
    lid = box.new Lid();
    Reel.mark("made");
    storeEveryType();
    Reel.mark("typed");
    Unrelated unrelated = new Unrelated();
    unrelated.count = unrelated.inherited = 99;
    Runnable lambda = () -> box.count = 8; // lambda
    lambda.run();
    YoungCollection.run();
    runOnVirtualThread(() -> box.count = 9); // virtual
    System.gc();
    Thread.currentThread().setName("renamed");
    box.count = 9; // same value
    box.name = "short-lived"; // fleeting
    box.name = null; // cleared
    new Box().wide = 77; // garbage
    YoungCollection.run();
    printFailure(() -> nothing.count = 10);
    printFailure(() -> nothing.wide = 10);
    printFailure(() -> box.storeWrongly(10, 1));
    printFailure(() -> box.storeWrongly("beyond", 2));
    guest = ThrowawayLoader.instantiate("TracedKinds$Guest");
    LIST.add("first"); // list
    if (Boolean.getBoolean("copies")) {
      new Base().copy();
      twin = box.copy();
    }
    Reel.mark("plain");
    storeBehindProbes();
    System.out.println(
        ObjectStreamClass.lookup(Box.class).getSerialVersionUID() + " " + Box.class.getDeclaredMethods().length);
  }
}
