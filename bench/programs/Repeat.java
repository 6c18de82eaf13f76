import java.util.Arrays;
import javax.tools.ToolProvider;

/** Repeat SECONDS [ARGUMENT...]: runs javac again and again; or, without arguments, sleeps. */
public class Repeat {
    public static void main(String[] words) throws InterruptedException {
        long milliseconds = 1000 * Long.parseLong(words[0]);
        long end = System.currentTimeMillis() + milliseconds;
        String[] arguments = Arrays.copyOfRange(words, 1, words.length);
        if (arguments.length == 0) Thread.sleep(milliseconds);
        while (arguments.length > 0 && System.currentTimeMillis() < end) {
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0)
                System.exit(1);
        }
    }
}
