/** Asks for more than any small heap has, and survives. */
public class Glutton {
  public static void main(String[] arguments) {
    try {
      System.out.println(new long[1 << 27].length);
    } catch (OutOfMemoryError expected) {
      System.out.println("caught");
    }
  }
}
