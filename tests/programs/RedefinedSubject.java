/** test_redefinition.py makes later versions of this, with other lines, names and constants. */
class RedefinedSubject {
    static int count;

    static int version() {
        return 1000;
    }

    static int inner(int n1000) {
        Harness.pause();
        return n1000;
    }

    static int outer(int n, String text) {
        String label1000 = "version 1000";
        int result = inner(n + 1000);
        return result + n + text.length() + label1000.length();
    }
}
