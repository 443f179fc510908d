import java.io.File;
import java.util.StringJoiner;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** Prints an HPROF file's objects by class, as `heapreel histogram --json` does, using VisualVM's heap library. */
public final class HprofHistogram {
  public static void main(String[] arguments) throws Exception {
    StringJoiner rows = new StringJoiner(",\n", "[", "]");
    for (JavaClass type : HeapFactory.createHeap(new File(arguments[0])).getAllClasses()) {
      rows.add("{\"class\": \"" + type.getName() + "\", \"count\": " + type.getInstancesCount()
          + ", \"bytes\": " + type.getAllInstancesSize() + "}");
    }
    System.out.println(rows);
  }
}
