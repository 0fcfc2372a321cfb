"""The colours of classes, the same on every page and in every export."""

# The first seven follow Okabe and Ito's palette for colour-blind eyes, with a blue that also shows on dark.
CLASSES = ["#1f7fc4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d9cb2e", "#7a4fc9", "#8c5a3c", "#a3173f"]
GREY = "#9aa3b2"
