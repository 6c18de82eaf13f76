import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

final class ClassFiles {
    /** A class file with one text replaced by another, which must be as long. */
    static byte[] renamed(String name, String from, String to) throws IOException {
        String folder = System.getProperty("java.class.path").split(":")[0];
        byte[] bytes = Files.readAllBytes(Paths.get(folder, name + ".class"));
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        return text.replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }
}
