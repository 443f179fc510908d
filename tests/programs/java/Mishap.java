import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Throws, calls and dies as each line of stdin says, with no word of the recorder. It answers with a count. */
public class Mishap {
  static class Refused extends IllegalStateException {
    final int order;

    Refused(int order) {
      this("order " + order, order);
    }

    Refused(String message, int order) {
      super(message);
      this.order = order;
    }

    @Override
    public Throwable fillInStackTrace() {
      return this;
    }
  }

  static class Order implements Comparable<Order> {
    int total;

    @Override
    public int compareTo(Order other) {
      return total - other.total;
    }
  }

  static Order last;
  static int turns;

  static void pay(Order order, long cents) {
    if (cents > order.total)
      throw new Refused(order.total); // refusal
  }

  // Its loop jumps back to the first bytecode.
  static void drain(int left) {
    while (left-- > 0) turns++;
  }

  static void fail(String why) {
    throw new RuntimeException(why, new ArithmeticException("the cause")); // failure
  }

  static int overflow(int depth) {
    return overflow(depth + 1) + 1;
  }

  static void refuse(int total) {
    Order order = new Order();
    last = order;
    order.total = total; // total
    try {
      pay(order, total + 1L);
    } catch (Refused expected) {
      turns++;
    }
  }

  static void dieOn(String name, Runnable work, boolean hasHandler) throws InterruptedException {
    Thread thread = new Thread(work, name);
    if (hasHandler)
      thread.setUncaughtExceptionHandler((dying, error) -> turns++);
    thread.start();
    thread.join();
  }

  static void obey(String verb, int number) throws Exception {
    if (verb.equals("refuse"))
      refuse(number);
    if (verb.equals("drain"))
      drain(number);
    if (verb.equals("compare"))
      java.util.Collections.max(java.util.Arrays.asList(new Order(), new Order()));
    if (verb.equals("worker"))
      dieOn("worker-" + number, () -> fail("in a worker"), true);
    if (verb.equals("overflow"))
      dieOn("diver", () -> overflow(0), true);
    if (verb.equals("virtual")) {
      Runnable work = () -> fail("in a virtual thread");
      ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
    }
    if (verb.equals("main"))
      fail("in main");
    for (int round = 0; verb.equals("storm") && round < number; round++) refuse(round);
    try {
      if (verb.equals("null"))
        turns += ((Order) null).total; // null
    } catch (NullPointerException expected) {
      turns++;
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    for (String line; (line = input.readLine()) != null;) {
      String[] words = line.split(" ");
      obey(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
      System.out.println(turns);
    }
  }
}
