import java.util.Collections;
import java.util.List;

/** Stores that C2 compiles into one piece of code, and describes as one another or as the code around them. */
public class LookAlikes {
  static final class Gauge {
    int level;
    int setting;
    boolean on;
    volatile Snapshot snapshot;
    final long[] readings = new long[4];
  }

  static final class Snapshot {
    final List<String> names;

    Snapshot(List<String> names) {
      this.names = Collections.unmodifiableList(names);
    }
  }

  static final Gauge PRACTICE = OwnPage.fresh(Gauge::new);
  static final Gauge WATCHED = OwnPage.fresh(Gauge::new);

  static void raise(Gauge gauge, int serial) {
    gauge.level = serial; // raise
    gauge.on = true; // on
  }

  static void lower(Gauge gauge, int serial) {
    gauge.level = -serial; // lower
    gauge.on = false; // off
  }

  static void set(Gauge gauge, int setting) {
    gauge.setting = setting; // set
  }

  static void step(Gauge gauge, int serial) {
    if (serial % 2 == 0) {
      raise(gauge, serial);
      set(gauge, serial); // set when even
    } else {
      lower(gauge, serial);
      set(gauge, -serial); // set when odd
    }
    gauge.readings[0] = serial; // reading 0
    gauge.readings[1] = serial; // reading 1
    gauge.readings[2] = serial; // reading 2
    gauge.readings[3] = serial; // reading 3
    gauge.snapshot = new Snapshot(Collections.emptyList()); // snapshot
  }

  public static void main(String[] arguments) {
    for (int serial = 0; serial < 30_000; serial++) {
      step(PRACTICE, serial);
    }
    step(WATCHED, 2);
    step(WATCHED, 3);
  }
}
