/** Has C2 compile methods for one kind of input, and then gives them another. */
public class Trapped {
    interface Shape {
        int sides();
    }

    static class Square implements Shape {
        public int sides() {
            return 4;
        }
    }

    static class Triangle implements Shape {
        public int sides() {
            return 3;
        }
    }

    static int sink;

    static int sign(int n) {
        switch (n & 3) {
            case 0: sink++; break;
            case 1: sink += 3; break;
            case 2: sink += 5; break;
            default: sink--;
        }
        return n < 0 ? -1 : 1;
    }

    static int count(Shape shape, Object text) {
        return ((String) text).length() + shape.sides();
    }

    static int element(int[] array, int index) {
        return index > 100 ? 0 : array[index];
    }

    /** It is never surprised, so its code stays, with the traps of the methods inlined in it. */
    static int steady(int[] array, int n, Shape shape) {
        int sum = 0;
        for (int i = 0; i < array.length; i++) {
            sum += element(array, i) / (n | 1);
        }
        return sum + sign(n) + count(shape, "");
    }

    public static void main(String[] args) {
        Shape square = new Square(), triangle = new Triangle();
        int[] array = new int[3];
        for (int i = 0; i < 30_000; i++) {
            sink += sign(i) + count(square, "") + element(array, 1);
        }
        for (int i = 0; i < 30_000; i++) {
            sink += steady(array, i, square);
        }
        sink += sign(-1) + count(triangle, "");
        try {
            element(array, 3);
        } catch (ArrayIndexOutOfBoundsException expected) {
            Harness.ready();
        }
    }
}
