import heapreel.Reel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * For the debugger. Clerks take turns to store to orders, and each store is printed as a line of JSON. One is negative,
 * and some states and a collection later an exception ends the program for it.
 */
public class Warehouse {
  static final class Order {
    final int id;
    int total;

    Order(int id) {
      this.id = id;
    }
  }

  static final int ROUNDS = 12;
  static final int BAD_ROUND = 9;
  static final int BAD_ORDER = 3;

  static final Order[] ORDERS = new Order[5];
  static final int[] SHELVES = new int[200_000];
  static final Map<String, Integer> PRICES = new LinkedHashMap<>();
  static final Map<Order, String> NOTES = new HashMap<>();
  static final Random RANDOM = new Random(1);
  static int stock = 42;
  static String label = "";

  static int noted(Order order, int value) {
    System.out.println("{\"order\":" + order.id + ",\"value\":" + value + ",\"old\":" + order.total
        + ",\"line\":" + new Throwable().getStackTrace()[1].getLineNumber() + ",\"thread\":\""
        + Thread.currentThread().getName() + "\"}");
    return value;
  }

  static void work(int round) {
    for (int count = 0; count < 4; count++) {
      Order order = ORDERS[RANDOM.nextInt(ORDERS.length)];
      if (order.total < 0) {
        // A store that changes nothing is not the cause.
        order.total = noted(order, order.total);
      } else if (RANDOM.nextInt(4) == 0) {
        order.total = noted(order, order.total / 2); // discounts
      } else {
        order.total = noted(order, RANDOM.nextInt(8));
      }
    }
    Order unlucky = ORDERS[BAD_ORDER];
    if (round == BAD_ROUND && unlucky.total >= 0) {
      unlucky.total = noted(unlucky, -255);
    }
  }

  static void closeRound(int round, Order oldest) {
    Reel.mark("round " + round); // marks
    if (oldest.id + round < 0) {
      throw new AssertionError("this keeps both arguments alive");
    }
  }

  static void ship(Order order) {
    if (order.total < 0) {
      throw new IllegalStateException("a negative total\033[2J"); // throws
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int id = 0; id < ORDERS.length; id++) ORDERS[id] = new Order(id);
    for (int index = 0; index < SHELVES.length; index++) SHELVES[index] = 3 * index;
    for (int index = 0; index < 5000; index++) PRICES.put("item " + index, index);
    NOTES.put(ORDERS[1], "fragile\033[2J\n");
    Reel.mark("stocked");

    ExecutorService[] clerks = new ExecutorService[2];
    for (int number = 0; number < clerks.length; number++) {
      String name = "clerk-" + number;
      clerks[number] = Executors.newSingleThreadExecutor(task -> new Thread(task, name));
    }
    for (int round = 0; round < ROUNDS; round++) {
      int current = round;
      for (ExecutorService clerk : clerks) {
        clerk.submit(() -> work(current)).get();
        if (round % 3 == 0) {
          YoungCollection.run();
        }
      }
      if (round == 5) {
        Warehouse.class.getDeclaredField("stock").setInt(null, 41);
        label = String.format("%300s", "too long for the log");
        label = "short";
      }
      closeRound(round, ORDERS[0]);
    }
    for (ExecutorService clerk : clerks) clerk.shutdown();
    for (Order order : ORDERS) ship(order);
  }
}
