import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;

/** Runs without heapreel until it is attached to, and answers each line of its input. */
public class Veteran {
  static final class Account { int balance; }

  static final Account ACCOUNT = new Account();
  static final byte[] ARRAY = new byte[200_000];
  static String note;

  /** Takes the address of read in each way that readThrough knows. */
  static native void keepAddresses();

  /** Reads four bytes of 7 straight into the array. The ways are import, variable and allocation. */
  static native int readThrough(String way, byte[] array);

  /** Returns once feedRead has been called. */
  static native int readBlocking(byte[] array);

  static native void awaitBlockedRead();

  static native void feedRead();

  /** Starts a thread that blocks all signals, through libc or past it. */
  static native void startDeafThread(boolean isRaw);

  /** Has that thread store a 9 in the array, and end. */
  static native void writeFromDeafThread(byte[] array);

  static native void closeDescriptor(int number);

  static volatile int blockedResult;
  static Thread reader;

  static void deposit(int amount) {
    ACCOUNT.balance += amount; // deposit
  }

  static void depositOften(int count) {
    for (; count > 0; count--) {
      deposit(1);
    }
  }

  /** Without positions, the first store is followed by that of the second one's null check. */
  static void transfer(Account from, Account to) {
    from.balance--; // debit
    to.balance = 7;
  }

  static void transferOften(int count) {
    for (Account other = new Account(); count > 0; count--) {
      transfer(ACCOUNT, other);
    }
  }

  static void fail() {
    throw new IllegalStateException("planned");
  }

  static String obey(String verb, String operand) throws Exception {
    switch (verb) {
      case "note":
        note = operand; // note
        return "noted";
      case "deposit":
        depositOften(Integer.parseInt(operand));
        return "" + ACCOUNT.balance;
      case "transfer":
        transferOften(Integer.parseInt(operand));
        return "" + ACCOUNT.balance;
      case "mark":
        Reel.mark(operand);
        return "marked";
      case "collect":
        System.gc();
        return "collected";
      case "grow":
        return "" + new byte[30 << 20].length;
      case "close":
        closeDescriptor(Integer.parseInt(operand));
        return "closed";
      case "crash":
        Thread doomed = new Thread(Veteran::fail);
        doomed.setUncaughtExceptionHandler((thread, exception) -> {});
        doomed.start();
        doomed.join();
        return "crashed";
      case "keep":
        System.loadLibrary("test_veteran");
        keepAddresses();
        return "kept";
      case "read":
        Arrays.fill(ARRAY, (byte) 0);
        Reel.mark("protected");
        return readThrough(operand, ARRAY) + " " + ARRAY[100_000];
      case "block":
        reader = new Thread(() -> blockedResult = readBlocking(ARRAY));
        reader.start();
        awaitBlockedRead();
        return "blocked";
      case "feed":
        feedRead();
        reader.join();
        return "" + blockedResult;
      case "deafen":
        startDeafThread(operand.equals("raw"));
        return "deaf";
      case "write":
        writeFromDeafThread(ARRAY);
        return "" + ARRAY[100_000];
      default:
        throw new IllegalArgumentException(verb);
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      String[] words = (command + " ").split(" ", 2);
      System.out.println(obey(words[0], words[1].trim()));
    }
  }
}
