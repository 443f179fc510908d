import heapreel.Reel;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** Leaks whose objects tell why: failed parcels from two desks, and keys that change once they are in a map. */
public class Backlog {
  enum State { NEW, SENT, FAILED }

  static class Depot {
    final String region;

    Depot(String region) {
      this.region = region;
    }
  }

  static class Parcel {
    final String carrier = "post";
    State state;
    Depot depot;
    byte[] label;
    int weight;
  }

  static class Ticket {
    final int id;
    State state = State.NEW;
    int reads;

    Ticket(int id) {
      this.id = id;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Ticket && ((Ticket) other).id == id && ((Ticket) other).state == state;
    }

    @Override
    public int hashCode() {
      return Objects.hash(id, state);
    }
  }

  static final Depot[] DEPOTS = {new Depot("north"), new Depot("south"), new Depot("east")};
  static final Parcel[] RECENT = new Parcel[300];
  static final List<Parcel> RETRIES = new ArrayList<>();
  static final Map<Ticket, byte[]> OPEN = new ConcurrentHashMap<>();
  static final Map<Ticket, byte[]> ARCHIVE = new HashMap<>();
  static byte[] scratch;

  static Parcel parcel(int number, boolean fails, byte[] label) {
    Parcel parcel = new Parcel();
    parcel.state = fails ? State.FAILED : State.SENT;
    parcel.depot = DEPOTS[fails ? 1 : number % 3];
    parcel.weight = number % 50;
    parcel.label = label;
    return parcel;
  }

  static void serve(int number) {
    if (number % 10 != 0)
      RETRIES.add(parcel(number, true, new byte[2000])); // busy desk
    if (number % 10 == 0)
      RETRIES.add(parcel(number, true, new byte[2000])); // quiet desk
    RECENT[number % RECENT.length] = parcel(number, false, new byte[2000]);
    scratch = new byte[1000];

    Ticket open = new Ticket(number);
    OPEN.put(open, new byte[200]);
    open.state = State.SENT;
    OPEN.remove(open);
    Ticket archived = new Ticket(number);
    ARCHIVE.put(archived, new byte[200]);
    archived.reads += number % 7;
  }

  public static void main(String[] arguments) {
    for (int number = 0; number < 24_000; number++) {
      serve(number);
      if (number % 3000 == 0)
        Reel.mark("step");
      if (number == 13_000)
        System.gc();
    }
    Reel.mark("end");
  }
}
