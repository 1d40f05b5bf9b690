;; Clojure's variable tables count a long or a double as one slot, and let names repeat.
(ns wide)

(defn work [^long n s ^double d t]
  (let [s (str s "!")]
    (Harness/pause)
    (str n s d t)))

(Harness/startPaused "worker" #(work 1 "hello" 3.5 "there"))
(Harness/ready)
