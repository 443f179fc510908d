import heapreel.Reel;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Obeys one command a line, first from its arguments and then from stdin, and answers each with one line. */
public class Puppet {
  static final byte[] BUFFER = new byte[64 << 10];
  static final List<byte[]> HOARD = new ArrayList<>();

  static String fill(long seed) {
    new Random(seed).nextBytes(BUFFER);
    StringBuilder hex = new StringBuilder();
    for (byte value : BUFFER) {
      hex.append(Character.forDigit(value >> 4 & 15, 16)).append(Character.forDigit(value & 15, 16));
    }
    return hex.toString();
  }

  static void grow(int mebibytes) {
    Random random = new Random(HOARD.size());
    for (int count = 0; count < mebibytes * 16; count++) {
      HOARD.add(new byte[64 << 10]);
      random.nextBytes(HOARD.get(HOARD.size() - 1));
    }
  }

  static int overflow(int depth) {
    try {
      return overflow(depth + 1);
    } catch (StackOverflowError full) {
      // A first touch, at the very end of the stack.
      BUFFER[BUFFER.length / 2]++;
      return 0;
    }
  }

  static Object obey(String verb, String operand) {
    switch (verb) {
      case "mark":
        Reel.mark(operand);
        return "marked";
      case "fill":
        return fill(Long.parseLong(operand));
      case "where":
        return RawHeap.addressOfElement(BUFFER, 0);
      case "used":
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();

      case "grow":
        grow(Integer.parseInt(operand));
        return "grown";
      case "shrink":
        HOARD.clear();
        RawHeap.settle();
        return "shrunk";
      case "overflow":
        return overflow(0);
      case "handler":
        Natives.installChainingHandler();
        return "installed";
      case "crash":
        RawHeap.UNSAFE.putLong(8, 0);
        return "survived";
      case "exit":
        System.exit(Integer.parseInt(operand));
        return "survived";
      default:
        throw new IllegalArgumentException(verb);
    }
  }

  static void answer(String command) {
    String[] words = (command + " ").split(" ", 2);
    System.out.println(obey(words[0], words[1].trim()));
  }

  public static void main(String[] arguments) throws IOException {
    for (String command : arguments) {
      answer(command);
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      answer(command);
    }
  }
}
