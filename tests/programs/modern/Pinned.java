import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads that wait on their two carriers. The argument says for what. */
public final class Pinned {
    static final ReentrantLock LOG = new ReentrantLock();
    static volatile Runnable inInitializer;

    static class First {
        static {
            inInitializer.run();
        }
    }

    static class Second {
        static {
            inInitializer.run();
        }
    }

    static Thread start(String name, Runnable body) {
        return Thread.ofVirtual().name(name).start(body);
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A class's initializer pins in every release. */
    static void pinBoth(Runnable body, Thread.State state) {
        inInitializer = body;
        Harness.awaitState(start("pinned-0", () -> new First()), state);
        Harness.awaitState(start("pinned-1", () -> new Second()), state);
    }

    static void napInMonitor() {
        while (true) {
            synchronized (new Object()) {
                java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            }
            Thread.yield();
        }
    }

    static void borrowConnection(CountDownLatch free) {
        await(free);
    }

    public static void main(String[] args) throws Exception {
        Harness.arm();
        CountDownLatch go = new CountDownLatch(1);
        switch (args[0]) {
            case "holder" -> {
                Harness.awaitState(start("starved", () -> {
                    LOG.lock();
                    await(go);
                    LOG.unlock();
                }), Thread.State.WAITING);
                pinBoth(LOG::lock, Thread.State.WAITING);
                go.countDown();
            }
            case "heir" -> {
                LOG.lock();
                Harness.awaitState(start("starved", LOG::lock), Thread.State.WAITING);
                pinBoth(LOG::lock, Thread.State.WAITING);
                LOG.unlock();
            }
            case "latch" -> {
                pinBoth(() -> await(go), Thread.State.WAITING);
                start("starved", go::countDown);
            }
            case "nobody-starves" -> pinBoth(() -> await(go), Thread.State.WAITING);
            case "briefly" -> {
                for (int i = 0; i < 8; i++) {
                    start("brief-" + i, Pinned::napInMonitor);
                }
            }
            case "hidden" -> {
                for (int i = 0; i < 300; i++) {
                    start("borrower-" + i, () -> borrowConnection(go));
                }
                java.util.concurrent.locks.Lock lock = new java.util.concurrent.locks.ReentrantLock();
                Harness.awaitState(start("asker", () -> {
                    lock.lock();
                    java.util.concurrent.CompletableFuture.runAsync(lock::lock, it -> start("supplier", it)).join();
                }), Thread.State.WAITING);
            }
            default -> {
                ServerSocket server = new ServerSocket(0, 9, InetAddress.getByName("127.0.0.1"));
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
                Harness.keep(server);
                Harness.report("port", server.getLocalPort());
                Thread reader = start("reader", () -> {
                    try {
                        socket.getInputStream().read();
                    } catch (java.io.IOException e) {
                        throw new IllegalStateException(e);
                    }
                });
                Harness.awaitState(reader, Thread.State.WAITING);
                for (int i = 0; i < 300; i++) {
                    Harness.awaitState(start("joiner-" + i, () -> {
                        try {
                            reader.join();
                        } catch (InterruptedException e) {
                            throw new IllegalStateException(e);
                        }
                    }), Thread.State.WAITING);
                }
            }
        }
        Harness.ready();
    }
}
