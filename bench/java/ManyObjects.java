import heapreel.Reel;
import java.util.HashMap;
import java.util.Map;

/**
 * Builds a map of about as many objects as its argument says, and marks it. One object is farther away than all. A
 * second argument says how often to mark on the way.
 */
public class ManyObjects {
  static final class Order {
    long id;
    Line first;
  }

  static final class Line {
    int quantity;
    Object next;
  }

  static final class Needle {}

  /** A map node, a boxed key, an order and two lines. */
  static final int OBJECTS_PER_ORDER = 5;
  static final int NEEDLE_DEPTH = 30;

  static Map<Long, Order> orders;
  static Line far;

  public static void main(String[] arguments) {
    int count = Integer.parseInt(arguments[0]) / OBJECTS_PER_ORDER;
    int marks = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 0;
    int ordersPerMark = count / (marks + 1) + 1;
    orders = new HashMap<>(count * 2);
    for (long id = 0; id < count; id++) {
      Order order = new Order();
      order.id = id;
      order.first = new Line();
      order.first.quantity = (int) (id % 10);
      order.first.next = new Line();
      orders.put(id * 7919, order);
      if ((id + 1) % ordersPerMark == 0) {
        Reel.mark("growing");
      }
    }
    Object next = new Needle();
    for (int depth = 0; depth < NEEDLE_DEPTH; depth++) {
      far = new Line();
      far.next = next;
      next = far;
    }
    Reel.mark("built");
  }
}
