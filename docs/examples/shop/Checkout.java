package shop;

import java.util.concurrent.atomic.AtomicInteger;

class Order {
  final int id;
  int total; // The cents that are still to pay.

  Order(int id, int total) {
    this.id = id;
    this.total = total;
  }
}

/** One customer in 100,000 is paid to shop. Afterwards nothing shows it: every total is 0, as it should be. */
public class Checkout {
  static final Order[] ORDERS = new Order[100_000];
  static final AtomicInteger PAID_OUT = new AtomicInteger();

  static void applySale(Order order) {
    order.total /= 2;
  }

  static void redeemVoucher(Order order) {
    order.total -= 1000;
  }

  static void charge(Order order) {
    if (order.total < 0) {
      PAID_OUT.incrementAndGet();
    }
    order.total = 0;
  }

  static void checkOut(Order order) {
    boolean mayRedeem = order.id % 997 == 0 && order.total >= 1000;
    if (order.id % 70 == 0) {
      applySale(order);
    }
    if (mayRedeem) {
      redeemVoucher(order);
    }
    charge(order);
  }

  public static void main(String[] arguments) throws InterruptedException {
    for (int id = 0; id < ORDERS.length; id++) ORDERS[id] = new Order(id, 500 + id % 4300);
    Thread[] tills = new Thread[4];
    for (int number = 0; number < tills.length; number++) {
      int first = number;
      tills[number] = new Thread(() -> {
        for (int id = first; id < ORDERS.length; id += tills.length) checkOut(ORDERS[id]);
      }, "till-" + number);
      tills[number].start();
    }
    for (Thread till : tills) till.join();
    System.out.println(PAID_OUT + " of 100000 cards got a negative charge");
  }
}
