import heapreel.Reel;
import java.util.concurrent.Phaser;

/** Two transfers never finish. A watchdog notices, and marks the moment. */
public class Bank {
  static final class Account {
    final String owner;
    long balance = 100;

    Account(String owner) {
      this.owner = owner;
    }
  }

  static final Phaser BAD_LUCK = new Phaser(2);

  static void transfer(Account from, Account to, long amount) {
    synchronized (from) {
      BAD_LUCK.arriveAndAwaitAdvance();
      synchronized (to) {
        from.balance -= amount;
        to.balance += amount;
      }
    }
  }

  public static void main(String[] arguments) {
    Account ann = new Account("ann");
    Account bob = new Account("bob");
    Thread rent = new Thread(() -> transfer(ann, bob, 30), "rent");
    Thread refund = new Thread(() -> transfer(bob, ann, 5), "refund");
    rent.start();
    refund.start();
    while (rent.getState() != Thread.State.BLOCKED || refund.getState() != Thread.State.BLOCKED) {
      Thread.yield();
    }
    Reel.mark("stuck");
    System.exit(0);
  }
}
