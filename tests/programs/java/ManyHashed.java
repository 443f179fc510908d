import heapreel.Reel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Holds more objects than are matched in one piece, in an order unlike that of their addresses. */
public class ManyHashed {
  static class Session {
    final int id;
    final byte[] token = new byte[100];
    int hits;

    Session(int id) {
      this.id = id;
    }
  }

  static final Set<Session> HASHED = new HashSet<>();
  static final List<Session> SHUFFLED = new ArrayList<>();

  public static void main(String[] args) {
    for (int id = 0; id < 20_000; id++) {
      HASHED.add(new Session(id));
      SHUFFLED.add(new Session(-1 - id));
    }
    Collections.shuffle(SHUFFLED, new Random(1));
    Reel.mark("before");
    for (Session session : HASHED) {
      session.hits += session.id % 1000 == 0 ? 1 : 0;
    }
    SHUFFLED.remove(0);
    YoungCollection.run();
    System.gc();
    Reel.mark("after");
  }
}
