import java.io.File;
import java.util.Iterator;
import java.util.StringJoiner;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints each retained size that VisualVM's heap library finds in an HPROF file, as JSON, by address and by class. */
public final class HprofRetained {
  public static void main(String[] arguments) throws Exception {
    Heap heap = HeapFactory.createHeap(new File(arguments[0]));
    StringJoiner sizes = new StringJoiner(",\n", "{", "}");
    for (Iterator<Instance> objects = heap.getAllInstancesIterator(); objects.hasNext();) {
      Instance object = objects.next();
      sizes.add("\"0x" + Long.toHexString(object.getInstanceId()) + "\": " + object.getRetainedSize());
    }
    for (JavaClass type : heap.getJavaClassesByRegExp("Tangle\\$.*")) {
      sizes.add("\"" + type.getName() + "\": " + type.getRetainedSizeByClass());
    }
    System.out.println(sizes);
  }
}
