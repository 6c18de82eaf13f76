import java.nio.ByteBuffer;

/** Keeps three blocks of 16 MiB from malloc. */
public class Blocks {
    static final ByteBuffer[] kept = new ByteBuffer[3];

    static void leakBlocks() {
        for (int i = 0; i < kept.length; i++) kept[i] = ByteBuffer.allocateDirect(16 << 20);
    }

    public static void main(String[] arguments) {
        leakBlocks();
    }
}
