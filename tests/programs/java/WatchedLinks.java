import heapreel.Reel;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;

/** Changes the links that paths go through. Then it obeys one command a line, and answers each with one line. */
public class WatchedLinks {
  enum Mode { IDLE, BROKEN }

  static final class Cell {
    int value;
    int unwatched;
    Object held;

    Cell(int value) {
      this.value = value;
    }
  }

  static final class Late {
    static int value = 5; // initialiser
  }

  static final Cell KEEPER = new Cell(0);
  static final Cell ALIAS = KEEPER;
  static final Cell DIAL = new Cell(0);
  static final List<Cell> LIST = new ArrayList<>();
  static final Map<String, Cell> MAP = new HashMap<>();
  static final Map<Integer, String> CONCURRENT = new ConcurrentHashMap<>();
  static final byte[] BALLAST = new byte[256 << 10];
  static Cell current;
  static Cell first;
  static Cell never;
  static WeakReference<Object> weak;
  static String text = "calm";
  static Mode mode = Mode.IDLE;
  static Integer box = 1000;

  /** Only the card that the store marks tells the collector that the old keeper holds a young object. */
  static void holdYoungObjects() {
    System.gc();
    for (int round = 1; round <= 2; round++) {
      KEEPER.held = new Cell(round); // hold
      KEEPER.value = round; // keep
      YoungCollection.run();
      if (((Cell) KEEPER.held).value != round) {
        throw new AssertionError("the collector lost a reference");
      }
      Reel.mark("held" + round);
    }
    KEEPER.unwatched = 1;
    KEEPER.unwatched = 2;
  }

  static void reassign() {
    first = current = new Cell(1);
    current.value = 2; // first cell
    current = new Cell(3); // reassign
    first.value = -1;
    current.value = 4; // second cell
    Reel.mark("reassigned");
    Cell left = current;
    left.value = 5; // second cell again
    // No value changes here, and the next store is to another object all the same.
    current = new Cell(5);
    current.value = 6; // third cell
    first = left;
    System.gc();
    Reel.mark("replaced");
    current = null; // unlink
    current = new Cell(7); // link again
  }

  static void fillContainers() {
    LIST.add(new Cell(0));
    LIST.add(new Cell(10));
    MAP.put("ann", new Cell(20));
    CONCURRENT.put(7, "one"); // put
    for (int index = 100; index < 200; index++) {
      LIST.add(new Cell(index));
      MAP.put("key" + index, new Cell(index));
      CONCURRENT.put(index, "other");
    }
    LIST.get(1).value = 11; // in the list
    MAP.get("ann").value = 21; // in the map
    LIST.remove(0); // shift
    LIST.get(0).value = -1;
    LIST.get(1).value = 12; // shifted
    MAP.put("ann", new Cell(22)); // replace
    MAP.remove("ann"); // remove
    CONCURRENT.put(7, "two"); // put again
  }

  static void breakAndMend() {
    text = "storm".concat("y"); // text
    text = "calm";
    mode = Mode.BROKEN; // mode
    mode = Mode.IDLE;
    box = -1000; // box
    box = 1000;
  }

  static void obey(String command) {
    if (command.equals("turn")) {
      new Random(DIAL.value).nextBytes(BALLAST);
      Reel.mark("turn" + DIAL.value);
    } else {
      DIAL.value = Integer.parseInt(command); // dial
    }
  }

  public static void main(String[] arguments) throws IOException {
    if (arguments.length == 0) {
      weak = new WeakReference<>(KEEPER.held = new Cell(0));
      holdYoungObjects();
      reassign();
      fillContainers();
      breakAndMend();
      Late.value = 6; // late
    }
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      obey(command);
      System.out.println(DIAL.value);
    }
  }
}
