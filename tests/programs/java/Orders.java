import heapreel.Reel;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Makes, changes and drops orders among young and full collections. Prints "MARK FIELD ID OLD NEW" for each value that
 * a mark is the first to show, with "-" as a new order's OLD. A total tells its order: it ends in the four digits of
 * its id.
 */
public class Orders {
  static final int ROUNDS = 10;
  static final int IDS = 10_000;
  static final List<Order> ALL = new ArrayList<>();
  static final List<Object> COPIES = new ArrayList<>();
  static final StringBuilder LOG = new StringBuilder();
  static int made;
  static String mark;

  static class Customer {
    final int id;

    Customer(int id) {
      this.id = id;
    }
  }

  static class Order {
    final int id = ++made;
    long total = id;
    String name = "order" + id;
    Customer customer = new Customer(id);
  }

  static class RushOrder extends Order {}

  /** Its own total is not Order's. */
  static class GiftOrder extends Order { long total = -1; }

  public static class Plugin { public int level = 1; }

  static void note(String field, Order order, Object before, Object after) {
    LOG.append(mark + " " + field + " " + order.id + " " + before + " " + after + "\n");
  }

  static Order create(int round) {
    Order order = round > 2 && made % 5 == 0 ? new RushOrder() : made % 7 == 0 ? new GiftOrder() : new Order();
    note(order instanceof RushOrder ? "rush" : "total", order, "-", order.total);
    return order;
  }

  static void change(Order order, int round) {
    long total = (round * IDS + order.id) * (order.id % 3 == 0 ? -1 : 1);
    note(order instanceof RushOrder ? "rush" : "total", order, order.total, total);
    order.total = total;
    if (order.id % 2 == 0) {
      note("customer", order, "old", "new");
      order.customer = new Customer(-order.id);
    }
  }

  public static void main(String[] args) throws Exception {
    Random random = new Random(1);
    for (int round = 0; round < ROUNDS; round++) {
      mark = "round" + round;
      // Dropped orders become the garbage that must give no entries.
      for (int count = 0; round > 0 && count < 20; count++) {
        ALL.set(random.nextInt(ALL.size()), null);
      }
      if (round == 4 || round == 8) {
        System.gc();
      } else if (round % 2 == 1) {
        YoungCollection.run();
      }
      for (int index = round; index < ALL.size(); index += 4) {
        if (ALL.get(index) != null) {
          change(ALL.get(index), round);
        }
      }
      for (int count = 0; count < 200; count++) {
        ALL.add(create(round));
      }
      if (round == 2 || round == 5) {
        COPIES.add(ThrowawayLoader.instantiate("Orders$Plugin"));
      } else if (round == 6) {
        for (Object copy : COPIES) {
          Field level = copy.getClass().getField("level");
          level.setInt(copy, 2);
        }
      }
      Reel.mark(mark);
    }
    System.out.print(LOG);
  }
}
