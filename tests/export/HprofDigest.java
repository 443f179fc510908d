import java.io.File;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/**
 * Reads HPROF files with VisualVM's heap library. For each FILE it writes FILE.txt: sorted lines on the classes whose
 * names start with PREFIX, free of addresses, so that two dumps of one heap give the same text.
 *
 * <p>Usage: HprofDigest PREFIX FILE...
 */
public final class HprofDigest {
  private static String describe(Instance object, int depth) {
    if (object == null) {
      return "null";
    }
    String type = object.getJavaClass().getName();
    if (object instanceof PrimitiveArrayInstance array) {
      List<String> values = array.getValues();
      return type + array.getLength() + (values.size() <= 64 ? values : "#" + values.hashCode());
    }
    if (type.equals("java.lang.String")) {
      return describe((Instance) object.getValueOfField("value"), 0);
    }
    if (depth > 0 && object instanceof ObjectArrayInstance array) {
      return type + array.getValues().stream().map(each -> describe(each, depth - 1)).toList();
    }
    return depth > 0 && !type.startsWith("java.") ? type + describe(object.getFieldValues(), depth - 1) : type;
  }

  private static String describe(List<FieldValue> fields, int depth) {
    return fields.stream()
        .filter(each -> !each.getField().getName().startsWith("<"))
        .map(each
            -> each.getField().getDeclaringClass().getName() + "." + each.getField().getName() + "="
                + (each instanceof ObjectFieldValue held ? describe(held.getInstance(), depth) : each.getValue()))
        .sorted()
        .collect(Collectors.joining(" ", "{", "}"));
  }

  private static List<String> digest(Heap heap, String prefix) {
    List<String> lines = new ArrayList<>();
    for (JavaClass type : heap.getAllClasses()) {
      if (!type.getName().startsWith(prefix)) {
        continue;
      }
      if (type.getInstancesCount() > 0) {
        lines.add("count " + type.getName() + " " + type.getInstancesCount());
      }
      String statics = describe(type.getStaticFieldValues(), 3);
      if (!statics.equals("{}")) {
        lines.add("statics " + statics);
      }
      for (Instance object : type.getInstances()) {
        lines.add("object " + describe(object, 2));
        if (!object.isGCRoot() && object.getNearestGCRootPointer() == null) {
          lines.add("unrooted " + type.getName());
        }
      }
    }
    for (GCRoot root : heap.getGCRoots()) {
      if (root instanceof JavaFrameGCRoot frame && root.getInstance() != null
          && root.getInstance().getJavaClass().getName().equals(prefix + "$HeldByThread")) {
        // The whole stack, less the lambda's hidden frame, which the VM itself lists only sometimes.
        for (StackTraceElement each : frame.getThreadGCRoot().getStackTrace()) {
          String line = "frame " + each;
          if (!each.getClassName().contains("$$Lambda") && !lines.contains(line)) {
            lines.add(line);
          }
        }
      }
    }
    Collections.sort(lines);
    return lines;
  }

  public static void main(String[] arguments) throws Exception {
    for (int index = 1; index < arguments.length; index++) {
      try (PrintWriter out = new PrintWriter(arguments[index] + ".txt", "UTF-8")) {
        digest(HeapFactory.createHeap(new File(arguments[index])), arguments[0]).forEach(out::println);
      }
    }
  }
}
