import java.io.ByteArrayOutputStream;
import java.io.InputStream;

/** Defines a copy of its own of one class, which can then be unloaded. */
final class ThrowawayLoader extends ClassLoader {
  static Object instantiate(String name) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
      for (int next = in.read(); next >= 0; next = in.read()) {
        bytes.write(next);
      }
    }
    return new ThrowawayLoader().defineClass(name, bytes.toByteArray(), 0, bytes.size()).getConstructor().newInstance();
  }
}
