import java.io.File;
import java.util.Iterator;
import java.util.StringJoiner;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;

/** Prints the ids of ManyObjects' orders that a number divides, from an HPROF file, using VisualVM's heap library. */
public final class HprofFilter {
  public static void main(String[] arguments) throws Exception {
    Heap heap = HeapFactory.createHeap(new File(arguments[0]));
    long divisor = Long.parseLong(arguments[1]);
    StringJoiner rows = new StringJoiner(",\n", "[", "]");
    Iterator<?> orders = heap.getJavaClassByName("ManyObjects$Order").getInstancesIterator();
    while (orders.hasNext()) {
      long id = (Long) ((Instance) orders.next()).getValueOfField("id");
      if (id % divisor == 0) {
        rows.add("{\"id\": " + id + "}");
      }
    }
    System.out.println(rows);
  }
}
