import heapreel.Reel;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** Reads stdin into the heap through a critical foreign call. It needs JDK 22, so it is launched from source. */
public class CriticalRead {
  static final byte[] ARRAY = new byte[100_000];

  public static void main(String[] arguments) throws Throwable {
    Linker linker = Linker.nativeLinker();
    MethodHandle read = linker.downcallHandle(linker.defaultLookup().find("read").orElseThrow(),
        FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG),
        Linker.Option.critical(true));
    MemorySegment middle = MemorySegment.ofArray(ARRAY).asSlice(50_000);
    System.gc();
    Reel.mark("before");
    long size = (long) read.invokeExact(0, middle, 100L);
    Reel.mark("after");
    System.out.print(size < 0 ? "failed\n" : new String(ARRAY, 50_000, (int) size));
  }
}
