import heapreel.Reel;
import java.io.PrintWriter;
import java.util.Random;

/**
 * Four threads store to many orders under their locks, across young and full collections. Each writes its own log of
 * "order value line" to a file. One store is negative, and is overwritten at once.
 */
public class TracedOrders {
  static final class Order {
    final int id;
    long total;
    int stores;

    Order(int id) {
      this.id = id;
    }
  }

  static Order[] orders;
  static volatile Object sink;

  static int line() {
    return new Throwable().getStackTrace()[1].getLineNumber();
  }

  static final int[] LINES = new int[4];

  // A value is the count of its order's stores, and then the order.
  static long next(Order order, int site, int line) {
    if (line != 0) {
      LINES[site] = line;
    }
    return (long) ++order.stores << 24 | order.id;
  }

  static void work(Random random, int stores, int badStore, PrintWriter log) {
    for (int count = 0; count < stores; count++) {
      Order order = orders[random.nextInt(orders.length)];
      int site = random.nextInt(3);
      boolean isKnown = LINES[site] != 0;
      synchronized (order) {
        if (count == badStore) {
          order.total = -next(order, 3, line());
          log.println(order.id + " " + order.total + " " + LINES[3]);
        }
        if (site == 0) {
          order.total = next(order, 0, isKnown ? 0 : line());
        } else if (site == 1) {
          order.total = next(order, 1, isKnown ? 0 : line());
        } else {
          order.total = next(order, 2, isKnown ? 0 : line());
        }
        log.println(order.id + " " + order.total + " " + LINES[site]);
      }
      sink = new byte[1000];
      if (count % (stores / 3) == stores / 7 && badStore >= 0) {
        System.gc();
      }
    }
  }

  /** Takes the number of orders, the stores of each thread, and a folder for the logs. */
  public static void main(String[] arguments) throws Exception {
    orders = new Order[Integer.parseInt(arguments[0])];
    int stores = Integer.parseInt(arguments[1]);
    for (int id = 0; id < orders.length; id++) {
      orders[id] = new Order(id);
    }
    Reel.mark("made");
    Thread[] threads = new Thread[4];
    PrintWriter[] logs = new PrintWriter[threads.length];
    for (int number = 0; number < threads.length; number++) {
      Random random = new Random(number);
      int badStore = number == 2 ? stores / 2 : -1;
      PrintWriter log = logs[number] = new PrintWriter(arguments[2] + "/clerk-" + number + ".log");
      threads[number] = new Thread(() -> work(random, stores, badStore, log), "clerk-" + number);
      threads[number].start();
    }
    for (int number = 0; number < threads.length; number++) {
      threads[number].join();
      logs[number].close();
    }
    Reel.mark("done");
  }
}
