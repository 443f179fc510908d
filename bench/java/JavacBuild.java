import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles one of the JDK's own modules with javac. */
public final class JavacBuild {
  /** Arguments: the module's source folder, and a folder for the classes. */
  public static void main(String[] args) throws IOException {
    Path module = Path.of(args[0]);
    List<String> options = new ArrayList<>(List.of("--patch-module", module.getFileName() + "=" + module, "-d", args[1],
        "-encoding", "UTF-8", "-g", "-nowarn", "-proc:none"));
    for (Path file : SourceTree.files(module, ".java")) {
      options.add(file.toString());
    }
    int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(new String[0]));
    if (status != 0) {
      System.exit(status);
    }
    Checksum checksum = new Checksum();
    for (Path file : SourceTree.files(Path.of(args[1]), ".class")) {
      checksum.add(Arrays.hashCode(Files.readAllBytes(file)));
    }
    checksum.print();
  }
}
