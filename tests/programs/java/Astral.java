import heapreel.Reel;
import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Stores to a field through a class, a method and fields whose names hold characters above U+FFFF. */
public class Astral {
  /** Loaded as Astral$ and U+1D4B3, which as a file's name would depend on the locale. */
  public static final class XXXXXX implements Runnable {
    static final XXXXXX \ud835\udcb4 = new XXXXXX();
    int \ud835\udcb5;

    void set\ud835\udcb5(int value) {
      \ud835\udcb5 = value; // store
    }

    @Override
    public void run() {
      \ud835\udcb4.set\ud835\udcb5(41);
      \ud835\udcb4.set\ud835\udcb5(42);
    }
  }

  static final class Renamer extends ClassLoader {
    Class<?> define() throws Exception {
      try (InputStream file = Astral.class.getResourceAsStream("Astral$XXXXXX.class")) {
        byte[] bytes = new byte[file.available()];
        new DataInputStream(file).readFully(bytes);
        String surrogates = "\u00ed\u00a0\u00b5\u00ed\u00b2\u00b3";
        bytes = new String(bytes, StandardCharsets.ISO_8859_1)
                    .replace("XXXXXX", surrogates)
                    .getBytes(StandardCharsets.ISO_8859_1);
        return defineClass(null, bytes, 0, bytes.length);
      }
    }
  }

  static Runnable task;

  public static void main(String[] arguments) throws Exception {
    task = (Runnable) new Renamer().define().getConstructor().newInstance();
    Reel.mark("before");
    task.run();
  }
}
