import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** On "find" it looks up getrandom, and on "call" has that fill part of an array through a critical foreign call. */
public class EarlyLookup {
  static final byte[] ARRAY = new byte[100_000];
  static MemorySegment function;

  static long call() throws Throwable {
    MethodHandle fill = Linker.nativeLinker().downcallHandle(function,
        FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_INT),
        Linker.Option.critical(true));
    Reel.mark("protected");
    return (long) fill.invokeExact(MemorySegment.ofArray(ARRAY).asSlice(50_000), 100L, 0);
  }

  public static void main(String[] arguments) throws Throwable {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      if (command.equals("find")) {
        function =
            Linker.nativeLinker().defaultLookup().find(System.getProperty("function", "getrandom")).orElseThrow();
      }
      System.out.println(command.equals("call") ? call() : 0);
    }
  }
}
