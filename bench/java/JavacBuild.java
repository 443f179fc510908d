import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles one of the JDK's own modules with javac; on JDK 8, the packages that became it. */
public final class JavacBuild {
  /** Arguments: the module's source folder, and a folder for the classes. */
  public static void main(String[] args) throws IOException {
    Path module = Paths.get(args[0]);
    List<String> options = new ArrayList<>(
        Arrays.asList("-d", args[1], "-encoding", "UTF-8", "-g", "-nowarn", "-proc:none", "-implicit:none"));
    if (Files.exists(module.resolve("module-info.java"))) {
      options.addAll(Arrays.asList("--patch-module", module.getFileName() + "=" + module));
    } else {
      options.add("-XDignore.symbol.file");
    }
    for (Path file : Size.of(SourceTree.files(module, ".java"))) {
      options.add(file.toString());
    }
    int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(new String[0]));
    if (status != 0) {
      System.exit(status);
    }
    Checksum checksum = new Checksum();
    for (Path file : SourceTree.files(Paths.get(args[1]), ".class")) {
      checksum.add(Arrays.hashCode(Files.readAllBytes(file)));
    }
    checksum.print();
  }
}
