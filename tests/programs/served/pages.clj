(ns shop.pages)

(def render (memoize (fn [id] (apply str (repeat 200 (str "<p>" id "</p>"))))))

(doseq [id (range)]
  (render id))
