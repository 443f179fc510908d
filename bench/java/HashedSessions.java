import heapreel.Reel;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Holds a given number of sessions, which have identity hashes if the second argument is "hashed". One of them changes
 * between two marks, and a full collection hides their moves.
 */
public final class HashedSessions {
  static final class Session {
    final long[] token;
    int hits;

    Session(SplittableRandom random) {
      token = random.longs(12).toArray();
    }
  }

  static final List<Session> SESSIONS = new ArrayList<>();

  public static void main(String[] args) {
    SplittableRandom random = new SplittableRandom(1);
    for (int count = Integer.parseInt(args[0]); count > 0; count--) {
      Session session = new Session(random);
      SESSIONS.add(session);
      if (args[1].equals("hashed")) {
        System.identityHashCode(session);
      }
    }
    System.gc();
    Reel.mark("before");
    SESSIONS.get(0).hits++;
    System.gc();
    Reel.mark("after");
  }
}
