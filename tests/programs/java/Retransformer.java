import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** A Java agent, and a program that has it replace the methods of Churn while they run. */
public class Retransformer implements ClassFileTransformer {
  static Instrumentation instrumentation;
  static int replacements;
  static int debuggerSays;

  public static void premain(String options, Instrumentation given) {
    instrumentation = given;
    given.addTransformer(new Retransformer(), true);
  }

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
    if (old != Churn.class) {
      return null;
    }
    replacements++;
    return code.clone();
  }

  static void breakHere() {}

  public static void main(String[] arguments) throws Exception {
    Thread worker = new Thread(() -> System.out.println("sum " + Churn.work(0, 12)));
    worker.start();
    for (int round = 0; round < 5; round++) {
      instrumentation.retransformClasses(Churn.class);
      breakHere();
      heapreel.Reel.mark("round");
    }
    worker.join();
    System.out.println("replaced " + replacements + ", told " + debuggerSays);
  }
}
