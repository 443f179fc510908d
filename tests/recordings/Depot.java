import heapreel.Reel;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import sun.misc.Unsafe;

/**
 * The program of the stored recordings. It prints what is true of its heap, one JSON array a line, in the forms that
 * printout.py reads. Its argument says how the run goes on after the common part.
 */
public class Depot {
  enum Zone { NORTH, SOUTH }

  static class Item { int id; }

  static final class Parcel extends Item {
    int id; // Hides the inherited one.
    String label;
    byte[] load = new byte[2048];
  }

  static final class Settings {
    int timeout = 3000;
    boolean open = true;
    byte small = -7;
    short medium = 1234;
    char letter = '\u00e9';
    long large = -(1L << 53) - 1;
    float ratio = 0.1f;
    double undefined = Double.NaN;
    String name = "depot";
    Zone zone = Zone.SOUTH;
    Integer boxed = 100000;
    Settings self = this;
    Object nothing;
  }

  static final int ROUNDS = 6;
  static final int MIDDLE = 2048;

  static Settings SETTINGS = new Settings();
  static final int[] SLOTS = new int[2 * MIDDLE]; // The middle ones share their page with no other object.
  static final List<Parcel> LOST = new ArrayList<>();
  static final Map<String, Parcel> BY_NAME = new HashMap<>();
  static final Map<Integer, String> BY_NUMBER = new ConcurrentHashMap<>();
  static final Map<Zone, Long> BY_ZONE = new LinkedHashMap<>();
  static final Set<String> NAMES = new HashSet<>();
  static final String[] TEXTS = {"", "caf\u00e9", "\u4e16\u754c \ud83d\udce6", "</script>\033[31m\"\\\n", null};
  static int round;
  static volatile Object scratch;

  static String json(Object value) {
    if (value instanceof int[]) {
      return Arrays.toString((int[]) value);
    }
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return String.valueOf(value);
    }
    StringBuilder text = new StringBuilder("\"");
    for (char each : value.toString().toCharArray()) {
      if (each < ' ' || each > '~' || each == '"' || each == '\\') {
        text.append("\\u").append(Integer.toHexString(0x10000 | each).substring(1));
      } else {
        text.append(each);
      }
    }
    return text.append('"').toString();
  }

  static void say(Object... fact) {
    StringBuilder line = new StringBuilder();
    for (Object part : fact) {
      line.append(line.length() == 0 ? "[" : ", ").append(json(part));
    }
    System.out.println(line.append(']'));
  }

  static void mark(String name) {
    Reel.mark(name);
    say("value", name, "Depot.round", round);
    say("value", name, "Depot.LOST.size", LOST.size());
  }

  static void fill() {
    for (String name : new String[] {"ann", "bob", "cy"}) {
      Parcel parcel = new Parcel();
      parcel.id = BY_NAME.size() + 1;
      ((Item) parcel).id = -parcel.id;
      parcel.label = name.toUpperCase();
      BY_NAME.put(name, parcel);
      BY_NUMBER.put(1000 * parcel.id, name);
      NAMES.add(name);
    }
    BY_ZONE.put(Zone.SOUTH, 5L);
    BY_ZONE.put(Zone.NORTH, 1L << 40);
  }

  static void describe(String mark) {
    say("value", mark, "Depot.SETTINGS.timeout", SETTINGS.timeout);
    say("value", mark, "Depot.SETTINGS.open", SETTINGS.open);
    say("value", mark, "Depot.SETTINGS.small", SETTINGS.small);
    say("value", mark, "Depot.SETTINGS.medium", SETTINGS.medium);
    say("value", mark, "Depot.SETTINGS.letter", SETTINGS.letter);
    say("value", mark, "Depot.SETTINGS.large", SETTINGS.large);
    say("value", mark, "Depot.SETTINGS.ratio", SETTINGS.ratio);
    say("value", mark, "Depot.SETTINGS.name", SETTINGS.name);
    say("value", mark, "Depot.SETTINGS.zone", SETTINGS.zone);
    say("value", mark, "Depot.SETTINGS.boxed", SETTINGS.boxed);
    say("value", mark, "Depot.SETTINGS.nothing", SETTINGS.nothing);
    say("value", mark, "Depot.SETTINGS.undefined", String.valueOf(SETTINGS.undefined));
    for (int index = 0; index < TEXTS.length; index++) {
      say("value", mark, "Depot.TEXTS[" + index + "]", TEXTS[index]);
    }
    say("value", mark, "Depot.BY_NAME[\"bob\"].label", BY_NAME.get("bob").label);
    say("value", mark, "Depot.BY_NAME[\"bob\"].super.id", ((Item) BY_NAME.get("bob")).id);
    say("value", mark, "Depot.BY_NUMBER[3000]", BY_NUMBER.get(3000));
    say("value", mark, "Depot.BY_ZONE[NORTH]", BY_ZONE.get(Zone.NORTH));
    say("value", mark, "Depot.LOST[7].label", LOST.get(7).label);
    say("count", mark, "Depot$Parcel", LOST.size() + BY_NAME.size());
  }

  static void lose() {
    for (int count = 0; count < 20; count++) {
      Parcel parcel = new Parcel();
      parcel.id = LOST.size();
      parcel.label = "parcel " + parcel.id;
      LOST.add(parcel);
    }
  }

  static void collectYoung() {
    // More than the young generation that `make` asks for.
    for (int count = 0; count < 600; count++) {
      scratch = new byte[8192];
    }
    scratch = null;
  }

  static void store(int[] slots, int index, int value) {
    slots[index] = value;
  }

  static void audit() {
    Reel.mark("before-audit");
    SETTINGS.timeout = 0;
    store(SLOTS, MIDDLE, 41);
    SLOTS[MIDDLE + 1] = 42; // Second on its page, so only a watch knows its writer.
    Reel.mark("after-audit");
    say("value", "after-audit", "Depot.SETTINGS.timeout", SETTINGS.timeout);
    say("writer", "after-audit", "Depot.SETTINGS.timeout", SETTINGS.timeout, "auditor", "audit");
    say("writer", "after-audit", "Depot.SLOTS[" + MIDDLE + "]", SLOTS[MIDDLE], "auditor", "store");
  }

  static void hold(Parcel parcel, CountDownLatch holding) throws InterruptedException {
    holding.countDown();
    new CountDownLatch(1).await();
    scratch = parcel;
  }

  static void startThreads() throws InterruptedException {
    CountDownLatch holding = new CountDownLatch(1);
    Thread porter = new Thread("porter") {
      @Override
      public void run() {
        try {
          hold(BY_NAME.get("ann"), holding);
        } catch (InterruptedException unexpected) {
          throw new IllegalStateException(unexpected);
        }
      }
    };
    porter.setDaemon(true);
    porter.start();
    holding.await();

    int[] warmUp = new int[1];
    for (int count = 0; count < 30000; count++) {
      store(warmUp, 0, count);
    }
    Thread auditor = new Thread("auditor") {
      @Override
      public void run() {
        audit();
      }
    };
    auditor.start();
    auditor.join();
  }

  /** Stores that no state shows, by several routes, and a new object behind a watched path. */
  static void flicker() {
    int index = MIDDLE + 2;
    SLOTS[index] = 1;
    store(SLOTS, index, 2);
    System.arraycopy(new int[] {3, 3}, 0, SLOTS, index, 2);
    Arrays.fill(SLOTS, index, index + 2, 0);
    say("stores", "Depot.SLOTS[" + index + "]", new int[] {1, 2, 3, 0});
    SETTINGS = new Settings();
    SETTINGS.timeout = -1;
    SETTINGS.timeout = 0;
  }

  static void turnRing() {
    Random random = new Random(1);
    byte[] noise = new byte[40000];
    scratch = noise;
    for (int turn = 0; turn < 24; turn++) {
      round++;
      random.nextBytes(noise);
      lose();
      mark("turn" + turn);
      say("value", "turn" + turn, "Depot.scratch[39999]", noise[39999]);
    }
  }

  /** Waits until `make` has done this to the process. */
  static void request(String action) throws java.io.IOException {
    System.err.println(action);
    System.in.read();
  }

  static void breakHeapAndCrash() throws ReflectiveOperationException {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Unsafe unsafe = (Unsafe) field.get(null);
    Item victim = new Item();
    scratch = victim;
    mark("whole");
    unsafe.putInt(victim, 8L, 0x7ffffff1); // Its class.
    mark("broken");
    say("broken", "broken");
    unsafe.putAddress(0, 0);
  }

  public static void main(String[] arguments) throws Exception {
    String plot = arguments[0];
    fill();
    collectYoung();
    mark("filled");
    startThreads();
    while (round < ROUNDS) {
      round++;
      lose();
      if (round == 2) {
        collectYoung();
      } else if (round == 4) {
        System.gc();
      }
      mark("round" + round);
    }
    say("leak", "round" + round, "Depot.LOST");
    if (plot.equals("watch")) {
      flicker();
    } else if (plot.equals("ring")) {
      turnRing();
    } else if (plot.equals("clock")) {
      request("await-clock");
    } else if (plot.equals("kill")) {
      request("stop");
      round++;
      request("start");
    }
    BY_NAME.get("bob").label = "ROBERT";
    BY_NAME.remove("cy");
    mark("done");
    describe("done");
    say("frame", "done", "porter", "hold");
    if (plot.equals("kill")) {
      Reel.mark("doomed"); // Waits until the state before it is saved.
      request("kill");
    } else if (plot.equals("crash")) {
      breakHeapAndCrash();
    } else if (plot.equals("ring")) {
      scratch = new long[1 << 24]; // More than the heap.
    }
  }
}
