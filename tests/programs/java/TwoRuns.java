import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Leaves other values, and does things in the opposite order, if its argument is "backwards". Identity hashes and
 * thread ids are handed out in the same sequence in every run, so each then goes to the other object.
 */
public class TwoRuns {
  static class Left { static int value; }

  static class Right { static int value; }

  static class Account { int balance; }

  static class Visitor { int side; }

  public static class Plugin { public static int value; }

  static final Account ANN = new Account();
  static final Account BOB = new Account();
  static final Set<Visitor> VISITORS = new HashSet<>();
  static final Thread[] WORKERS = new Thread[2];
  static final ClassLoader[] LOADERS = new ClassLoader[2];
  static final Object[] TICKETS = new Object[3];

  static class Ticket {
    final int number;

    Ticket(int number) {
      this.number = number;
    }
  }

  static void sleepForever() {
    for (;;) {
      LockSupport.park();
    }
  }

  static void setUp(int side, int value) throws Exception {
    if (side == 0) {
      Left.value = value;
    } else {
      Right.value = value + 10;
    }
    Account account = side == 0 ? ANN : BOB;
    account.balance = side == 0 ? 100 : 200;
    account.hashCode();
    Visitor visitor = new Visitor();
    visitor.side = side;
    VISITORS.add(visitor);

    WORKERS[side] = new Thread("worker-" + side) {
      @Override
      public void run() {
        sleepForever();
      }
    };
    WORKERS[side].setDaemon(true);
    WORKERS[side].start();

    URL classes = TwoRuns.class.getProtectionDomain().getCodeSource().getLocation();
    LOADERS[side] = new URLClassLoader(new URL[] {classes}, null);
    LOADERS[side].loadClass("TwoRuns$Plugin").getField("value").setInt(null, side == 0 ? 7 : value + 20);
  }

  public static void main(String[] args) throws Exception {
    boolean backwards = args[0].equals("backwards");
    int value = backwards ? 2 : 1;
    setUp(backwards ? 1 : 0, value);
    setUp(backwards ? 0 : 1, value);
    for (int index = 0; index < TICKETS.length; index++) {
      TICKETS[index] = new Ticket(value * 10 + index);
    }
  }
}
