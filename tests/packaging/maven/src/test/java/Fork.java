import java.lang.management.ManagementFactory;

final class Fork {
  static String test;

  /** Leaves the test's name in the heap, and prints it with this JVM's pid. */
  static void enter(String name) {
    test = name;
    System.out.println(name + " ran in " + ManagementFactory.getRuntimeMXBean().getName());
  }
}
