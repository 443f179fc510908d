import java.util.concurrent.Phaser;

/** A show has one seat left, and two people get it. */
public class Tickets {
  static final class Show {
    int seatsLeft = 1;
    String lastBuyer;
  }

  static final Show TONIGHT = new Show();
  static final Phaser BAD_LUCK = new Phaser(2);

  static void buy(Show show, String buyer) {
    if (show.seatsLeft == 0) {
      return;
    }
    BAD_LUCK.arriveAndAwaitAdvance();
    if (buyer.equals("bob")) {
      BAD_LUCK.arriveAndAwaitAdvance();
    }
    synchronized (show) {
      show.seatsLeft--;
      show.lastBuyer = buyer;
    }
    BAD_LUCK.arriveAndDeregister();
  }

  public static void main(String[] arguments) {
    new Thread(() -> buy(TONIGHT, "ann"), "web").start();
    new Thread(() -> buy(TONIGHT, "bob"), "phone").start();
  }
}
