import java.io.File;
import java.util.Comparator;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;

/** Prints the retained sizes of an HPROF file's biggest objects, with their classes, using VisualVM's heap library. */
public final class HprofBiggest {
  public static void main(String[] arguments) throws Exception {
    HeapFactory.createHeap(new File(arguments[0]))
        .getBiggestObjectsByRetainedSize(20)
        .stream()
        .sorted(Comparator.comparingLong(Instance::getRetainedSize).reversed())
        .forEach(each -> System.out.println(each.getRetainedSize() + " " + each.getJavaClass().getName()));
  }
}
