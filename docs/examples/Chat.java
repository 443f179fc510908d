import heapreel.Reel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Every user logs out, yet memory grows from day to day. */
public class Chat {
  static final class Session {
    final String user;
    final byte[] buffer = new byte[8192];

    Session(String user) {
      this.user = user;
    }
  }

  static final class Inbox {
    final Session session;

    Inbox(Session session) {
      this.session = session;
    }
  }

  static final Map<String, Session> ONLINE = new HashMap<>();
  static final List<Inbox> SUBSCRIBERS = new ArrayList<>();

  static void logIn(String user) {
    Session session = new Session(user);
    ONLINE.put(user, session);
    SUBSCRIBERS.add(new Inbox(session));
  }

  static void logOut(String user) {
    SUBSCRIBERS.remove(new Inbox(ONLINE.remove(user)));
  }

  public static void main(String[] arguments) {
    for (int day = 1; day <= 3; day++) {
      for (int user = 0; user < 100; user++) {
        logIn("user" + user);
        logOut("user" + user);
      }
      Reel.mark("day" + day);
    }
  }
}
