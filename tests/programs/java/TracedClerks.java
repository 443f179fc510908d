import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Random;

/** Obeys one command a line from stdin, and answers each with one line. */
public class TracedClerks {
  static final class Till {
    long cash;
    String note;
  }

  static final class Receipt {
    Receipt earlier;
    final long[] lines = new long[16];
  }

  static final Till TILL = new Till();
  static final Till[] OTHERS = {new Till(), new Till()};
  static Receipt receipts;
  static int shifts;

  static void pay(long cash) {
    TILL.cash = cash; // pay
  }

  // Without a lock, so updates get lost.
  static void race(int additions) throws InterruptedException {
    Thread[] threads = new Thread[3];
    for (int number = 0; number < threads.length; number++) {
      long step = 1L << 20 * number;
      threads[number] = new Thread(() -> {
        for (int count = 0; count < additions; count++) {
          TILL.cash += step; // race
        }
      }, "racer-" + number);
      threads[number].start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
  }

  static void flood(int stores) {
    Random random = new Random(1);
    for (int count = 0; count < stores; count++) {
      OTHERS[count & 1].cash = random.nextLong();
    }
  }

  static void leak(int count) {
    for (int made = 0; made < count; made++) {
      Receipt receipt = new Receipt();
      synchronized (TILL) {
        receipt.earlier = receipts;
        receipts = receipt; // leak
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = "ready 0"; line != null; line = input.readLine()) {
      String[] words = line.split(" ");
      int number = words[1].matches("-?[0-9]+") ? Integer.parseInt(words[1]) : 0;
      switch (words[0]) {
        case "pay":
          pay(number);
          break;
        case "dip":
          for (int count = 0; count < number; count++) {
            pay(-1 - count);
            pay(1);
          }
          break;
        case "note":
          TILL.note = words[1]; // note
          break;
        case "shift":
          shifts = number; // shift
          break;
        case "race":
          race(number);
          break;
        case "flood":
          flood(number);
          break;
        case "leak":
          leak(number);
          break;
        case "mark":
          Reel.mark(words[1]);
          break;
        default:
      }
      System.out.println(TILL.cash);
    }
  }
}
