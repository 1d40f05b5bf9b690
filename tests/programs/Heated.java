import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

/** Calls its methods as often as the test says: "NAME CALLS [ARGUMENT]". */
public class Heated {
    static int sum;

    static void first(int n) { sum += n % 3 == 0 ? 1 : 2; }

    static void second(int n) { sum += n % 5 == 0 ? 1 : 2; }

    static void third(int n) { sum += n % 7 == 0 ? 1 : 2; }

    static void third(long n) { sum += n % 7 == 0 ? 1 : 2; }

    static void excluded(int n) { sum += n % 11 == 0 ? 1 : 2; }

    static void loop(int turns) {
        for (int i = 0; i < turns; i++) {
            sum += i;
        }
    }

    static void surprised(int n) {
        if (n < 0) {
            sum = String.valueOf(n).length();
        }
    }

    /** Runs much library code that start-up does not, and none that needs method handles. */
    static void calculate(int n) {
        MathContext digits = new MathContext(400);
        BigDecimal number = new BigDecimal("1.5e3").add(BigDecimal.valueOf(n)).pow(300);
        number = number.divide(new BigDecimal(7.25), digits).subtract(number).stripTrailingZeros();
        BigInteger whole = number.abs().toBigInteger().shiftLeft(9).setBit(0);
        BigInteger power = whole.pow(9).modPow(BigInteger.TEN, whole.add(BigInteger.TEN));
        sum += power.gcd(whole).bitCount() + power.toString().length() + number.toString().length();
    }

    static void call(String name, int argument) {
        switch (name) {
            case "first": first(argument); break;
            case "second": second(argument); break;
            case "third": third(argument); break;
            case "excluded": excluded(argument); break;
            case "loop": loop(argument); break;
            case "calculate": calculate(argument); break;
            default: surprised(argument);
        }
    }

    static void reportCodeCache() {
        for (java.lang.management.MemoryPoolMXBean pool :
                java.lang.management.ManagementFactory.getMemoryPoolMXBeans()) {
            java.lang.management.MemoryUsage usage = pool.getUsage();
            Harness.report(pool.getName(), usage.getUsed() + " " + usage.getCommitted() + " " + usage.getMax());
        }
    }

    public static void main(String[] args) {
        while (true) {
            String[] words = Harness.ready().split(" ");
            if (words[0].equals("pools")) {
                reportCodeCache();
                continue;
            }
            int argument = words.length > 2 ? Integer.parseInt(words[2]) : 1;
            for (int calls = Integer.parseInt(words[1]); calls > 0; calls--) {
                call(words[0], argument);
            }
        }
    }
}
