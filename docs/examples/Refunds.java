/** One refund in a hundred fails, and the log does not say which. */
public class Refunds {
  static class Payment {
    int left;

    Payment(int cents) {
      left = cents;
    }
  }

  static void refund(Payment payment, int cents) {
    if (cents > payment.left)
      throw new IllegalStateException("not enough left");
    payment.left -= cents;
  }

  static void takeFee(Payment payment) {
    payment.left -= 50;
  }

  public static void main(String[] arguments) {
    for (int number = 0; number < 100; number++) {
      Payment payment = new Payment(500);
      if (number == 7)
        takeFee(payment);
      try {
        refund(payment, 500);
      } catch (IllegalStateException failure) {
        System.out.println("refund failed: " + failure.getMessage());
      }
    }
  }
}
