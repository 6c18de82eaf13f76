import java.util.ArrayList;
import java.util.List;

/** Works and allocates for ever. Prints a round's sum 50 times a second, and whenever it changes. */
public class Steady {
    static int steadyRound() {
        List<String> items = new ArrayList<>();
        for (int i = 0; i < 2000; i++) items.add(Integer.toString(i * i % 1009));
        int sum = 0;
        for (String text : items) sum += Integer.parseInt(text);
        return sum;
    }

    public static void main(String[] args) {
        for (long last = 0, due = 0; ; ) {
            int sum = steadyRound();
            if (sum == last && System.nanoTime() < due) continue;
            System.out.println("sum " + sum);
            last = sum;
            due = System.nanoTime() + 20_000_000;
        }
    }
}
