import heapreel.Reel;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** For the report's histories: odd stores among many ordinary ones, and a leak that no one structure holds for long. */
public class Boiler {
  static final int STORES = 30_000;
  static final int[] DIALS = new int[4096];
  static int pressure;
  static int limit;

  static class Flue { static List<Object> soot; }
  static class Damper { static List<Object> soot; }
  static class Duct { static List<Object> soot; }
  static class Filter { static List<Object> soot; }
  static class Stack { static List<Object> soot; }
  static class Cowl { static List<Object> soot; }
  static class Roof { static List<Object> soot; }

  static void setLimit(int depth, int value) {
    if (depth > 0) {
      setLimit(depth - 1, value);
    } else {
      limit = value;
    }
  }

  static void install() {
    setLimit(30, 40);
  }

  static void service() {
    setLimit(30, -1);
  }

  static void gauge(int value) {
    pressure = value;
  }

  static void tamper() {
    pressure = 103;
  }

  static void runGauge() {
    for (int count = 0; count < STORES; count++) {
      gauge(count == 17_001 ? -999 : count == 23_003 ? 5000 : 100 + count % 7);
      if (count == 11_111) {
        tamper();
      }
    }
  }

  static void handOn(Field from, Field to) throws IllegalAccessException {
    List<Object> soot = new ArrayList<>(from == null ? new ArrayList<>() : (List<?>) from.get(null));
    for (int count = 0; count < 256; count++) {
      soot.add(new long[1024]);
    }
    to.set(null, soot);
    if (from != null) {
      from.set(null, null);
    }
  }

  static void gatherSoot() throws ReflectiveOperationException {
    Field holder = null;
    for (Class<?> part : Boiler.class.getDeclaredClasses()) {
      Field next = part.getDeclaredField("soot");
      handOn(holder, next);
      holder = next;
      Reel.mark("sooty");
    }
  }

  public static void main(String[] arguments) throws ReflectiveOperationException {
    System.gc();
    Reel.mark("settled");
    DIALS[2048] = 1; // first dial
    DIALS[2049] = 2;
    Reel.mark("dialled");
    install();
    service();
    runGauge();
    gatherSoot();
  }
}
